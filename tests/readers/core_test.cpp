// inspect --core, on cores that gcore takes of real processes.
#include <elf.h>
#include <sys/syscall.h>

#include <fstream>

#include "probes/process/live/procfs.hpp"
#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;

class Core : public CommandLineTest {
 protected:
  void dump(const Process& target) const {
    const std::string pid = std::to_string(target.pid());
    const Outcome outcome = run(in_folder({"gcore", pid}));
    if (outcome.status != 0) throw std::runtime_error("gcore failed: " + outcome.out + outcome.err);
    fs::rename(folder_.path() / ("core." + pid), core_);
  }

  static void wait_for_sleep(const Process& target,
                             const std::function<bool(const probes::Sleep&)>& is_wanted) {
    eventually(
        [&] {
          return is_wanted(probes::sleep_of({target.pid(), target.pid()}).value_or(probes::Sleep{}));
        },
        [] { return "the target to sleep"; });
  }
  static bool is_poll(const probes::Sleep& sleep) { return sleep.epoll_fd().has_value(); }
  static bool is_read_of_stdin(const probes::Sleep& sleep) {
    return sleep.syscall == SYS_read && sleep.arguments[0] == 0;
  }

  /// `main_sleep` is where its main thread ends up, if that is asleep.
  Json inspect_node(const std::string& way, bool (*main_sleep)(const probes::Sleep&) = nullptr) const {
    Process target(in_folder({node(), script("stuck.js"), way}));
    target.wait_for_out("stuck");
    if (main_sleep != nullptr) wait_for_sleep(target, main_sleep);
    dump(target);
    const Outcome outcome = inspect({"--json"});
    if (outcome.status != 0) throw std::runtime_error(outcome.err);
    return Json::parse(outcome.out);
  }

  /// A small core, of a copy of a libuv program that sleeps in a callback.
  void dump_native() const {
    fs::copy_file(program("asleep_in_timer"), copy_);
    const Process target(in_folder({copy_}));
    wait_for_sleep(target, is_read_of_stdin);
    dump(target);
  }

  Outcome inspect(const Arguments& more = {}) const {
    return run(loopscope(Arguments{"inspect", "--core", core_} + more));
  }

  std::string text(const Arguments& more = {}) const { return unwrapped(inspect(more).out); }

  std::string refusal(const Arguments& more = {}) const {
    const Outcome outcome = inspect(more);
    EXPECT_EQ(outcome.status, cannot_trace_or_read);
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  }

  fs::path core_ = folder_.path() / "a core";
  fs::path copy_ = folder_.path() / "service";
};

std::string place_of(const Json& frame) {
  return frame.at("function").get<std::string>() + ' ' + fs::path(frame.at("file")).filename().string() +
         ':' + frame.at("line").dump();
}

Arguments places_in(const Json& loop) {
  Arguments places{place_of(loop.at("busy").at("culprit"))};
  for (const Json& frame : loop.at("stack")) {
    if (frame.at("owner") == "user") places.push_back(place_of(frame));
  }
  return places;
}

TEST_F(Core, NamesTheFunctionThatIsStuckInTicks) {
  const Json found = inspect_node("ticks");
  const Json& loop = main_loop(found);
  EXPECT_EQ(loop.at("phase"), "check");
  EXPECT_THAT(places_in(loop), Contains("requeue stuck.js:11"));
  EXPECT_EQ(loop.at("stuck"), nullptr);
  EXPECT_EQ(found.at("core").at("signal"), nullptr);
}

TEST_F(Core, DoesNotBlameATickThatOnlyWaits) {
  const Json busy = main_loop(inspect_node("builtin_tick", is_read_of_stdin)).at("busy");
  EXPECT_EQ(busy.at("between_ticks"), false);
  EXPECT_EQ(busy.at("culprit"), nullptr);
}

TEST_F(Core, NamesTheFunctionThatSleepsInASyscall) {
  const Json loop = main_loop(inspect_node("syscall", is_read_of_stdin));
  EXPECT_EQ(loop.at("phase"), "timers");
  EXPECT_EQ(loop.at("busy").at("activity"), "asleep");
  EXPECT_EQ(loop.at("busy").at("syscall"), "read");
  EXPECT_EQ(place_of(loop.at("busy").at("culprit")), "readOrders stuck.js:13");
  EXPECT_THAT(text(),
              AllOf(HasSubstr("was asleep in read on fd 0, in readOrders at "), HasSubstr("uv_fs_read"),
                    HasSubstr("This is one instant. It cannot show how long")));
}

TEST_F(Core, NamesTheFunctionOfAStuckWorker) {
  const Json loops = inspect_node("worker", is_poll).at("loops");
  ASSERT_EQ(loops.size(), 2U);
  EXPECT_EQ(loops[0].at("phase"), "poll_wait");
  EXPECT_EQ(loops[0].at("busy"), nullptr);
  EXPECT_EQ(loops[0].at("kept_alive_by").at(0).at("description"), "a Worker that is running");
  EXPECT_EQ(loops[1].at("name"), "worker");
  EXPECT_THAT(places_in(loops[1]), Contains("crunch stuck.js:15"));
}

TEST_F(Core, GivesThePoolTheQueuesAndWhatKeptItAlive) {
  const Json found = inspect_node("pool", is_poll);
  const Json& pool = found.at("pools").at(0);
  EXPECT_EQ(pool.at("running"), (Json{{"crypto.pbkdf2", 4}}));
  EXPECT_EQ(pool.at("waiting"), (Json{{"fs.stat", 1}}));
  const Json& loop = main_loop(found);
  EXPECT_EQ(loop.at("queues").at("active_requests"), 5);
  const Json& timer = loop.at("kept_alive_by").back();
  EXPECT_EQ(place_of(timer.at("callback")), "heartbeat stuck.js:17");
  EXPECT_EQ(timer.at("repeat_ms"), 3'600'000);
  EXPECT_EQ(timer.at("due_in_ms"), nullptr);
  EXPECT_THAT(text(), ::testing::StartsWith("JOBS WAITING: 4 of 4 threads busy"));
}

TEST_F(Core, NeedsTheVeryBuildThatRan) {
  dump_native();
  const auto names_the_callback = HasSubstr("in wait_for_orders");
  EXPECT_THAT(text(), names_the_callback);

  fs::remove(copy_);
  EXPECT_THAT(refusal(), AllOf(HasSubstr(copy_.string() + ": No such file"), HasSubstr("--executable")));
  fs::copy_file(program("plant_in_phase"), copy_);
  EXPECT_THAT(refusal(), HasSubstr("not the build that the process ran"));
  EXPECT_THAT(text({"--executable", program("asleep_in_timer")}), names_the_callback);
}

TEST_F(Core, FindsItsFilesUnderARootAndSaysWhichAreMissing) {
  dump_native();
  const fs::path moved = folder_.path() / "root" / copy_.relative_path();
  fs::create_directories(moved.parent_path());
  fs::rename(copy_, moved);
  EXPECT_THAT(text({"--root", "root"}),
              AllOf(HasSubstr("in timers, asleep in read"), HasSubstr("libc.so.6: No such file")));
}

TEST_F(Core, RefusesOneThatIsCutAnywhere) {
  dump_native();
  for (std::uintmax_t size = fs::file_size(core_) / 2; size > sizeof(Elf64_Ehdr); size /= 8) {
    fs::resize_file(core_, size);
    EXPECT_THAT(refusal(), HasSubstr("is cut short, at " + std::to_string(size) + " bytes"));
  }
}

TEST_F(Core, RefusesOneOfAnotherCpu) {
  dump_native();
  std::fstream(core_).seekp(offsetof(Elf64_Ehdr, e_machine)).put(EM_S390);
  EXPECT_THAT(refusal(), HasSubstr("the core of another kind of CPU"));
}

TEST_F(Core, RefusesOneThatClaimsEndlessNotes) {
  dump_native();
  constexpr std::uint64_t claimed = 200 << 20;
  fs::resize_file(core_, 2 * claimed);
  // gcore's first segment holds the notes.
  std::fstream(core_)
      .seekp(sizeof(Elf64_Ehdr) + offsetof(Elf64_Phdr, p_filesz))
      .write(reinterpret_cast<const char*>(&claimed), sizeof claimed);
  EXPECT_THAT(refusal(), HasSubstr("is damaged"));
}

TEST_F(Core, NamesTheSignalInOneThatTheKernelWrote) {
  std::string pattern;
  std::ifstream("/proc/sys/kernel/core_pattern") >> pattern;
  if (pattern != "core") GTEST_SKIP() << "this kernel does not write cores to ./core";
  Process target(in_folder({"prlimit", "--core=unlimited", program("asleep_in_timer")}));
  wait_for_sleep(target, is_read_of_stdin);
  target.signal(SIGABRT);
  target.wait_for_exit();
  // It may have added the process's id to the name.
  fs::rename(*fs::directory_iterator(folder_.path()), core_);
  EXPECT_THAT(text(), AllOf(HasSubstr("SIGABRT"), HasSubstr("in wait_for_orders")));
}

TEST_F(Core, RefusesOneWithNoLoop) {
  const Process target(in_folder({"cat"}));
  wait_for_sleep(target, is_read_of_stdin);
  dump(target);
  EXPECT_THAT(refusal(), AllOf(HasSubstr("(cat)"), HasSubstr("shows no event loop")));
}

TEST_F(Core, RefusesAFileThatIsNone) {
  EXPECT_THAT(refusal(), HasSubstr("No such file"));
  std::ofstream(core_) << "only text";
  EXPECT_THAT(refusal(), HasSubstr("is not a core file"));
  fs::copy_file(program("asleep_in_timer"), core_, fs::copy_options::overwrite_existing);
  EXPECT_THAT(refusal(), HasSubstr("is a program or a library"));
  EXPECT_EQ(inspect({"-p", "1"}).status, bad_usage);
}

}  // namespace
}  // namespace loopscope::testing_support
