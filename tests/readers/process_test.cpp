// What is read of a running process: its threads' stacks, its files, and its image.
#include <sys/syscall.h>

#include <csignal>

#include "probes/process/live/live_process.hpp"
#include "probes/process/live/procfs.hpp"
#include "probes/process/losses.hpp"
#include "probes/process/modules.hpp"
#include "probes/process/thread_stack.hpp"
#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {
namespace {

using probes::LiveProcess;
using Access = probes::Process::Access;

using LiveProcesses = CommandLineTest;

TEST_F(LiveProcesses, ARunningThreadsStackIsFoundOnMusl) {
  Process target(in_folder({program("musl_busy_threads")}));
  target.wait_for_out("ready");
  LiveProcess process(target.pid());
  ASSERT_EQ(process.threads().size(), 4U);
  for (const pid_t tid : process.threads()) {
    if (tid == target.pid()) continue;
    const probes::Address mark{static_cast<std::uint64_t>(tid) << 32};
    EXPECT_THAT(probes::read_stack_base(process, tid).words, ::testing::Contains(mark));
  }
  EXPECT_TRUE(probes::take_losses().empty());
}

TEST_F(LiveProcesses, AChildOfVforkIsNotHeldByItsParentsImage) {
  Process target(in_folder({program("slow_spawn")}));
  LiveProcess child(std::stoi(target.line_after("child ")));
  const bool was_opened = child.open_image() == Access::granted;
  target.send("!cat runs");
  target.wait_for_out("cat runs");
  // Only a kernel without kcmp gives it an image before its exec.
  EXPECT_EQ(child.is_image_gone(), was_opened);
  EXPECT_EQ(child.open_image(), Access::granted);
  EXPECT_FALSE(child.is_image_gone());
}

TEST_F(LiveProcesses, OneThatRunsOnWithoutItsMainThreadIsNotGone) {
  Process target(in_folder({program("leaderless")}));
  target.send("\n");
  wait_for_state(target.pid(), 'Z');
  EXPECT_EQ(LiveProcess(target.pid()).open_image(), Access::leaderless);
}

TEST_F(LiveProcesses, AWaitKeepsItsSyscallAfterAStop) {
  const std::map<std::string, long> waits{
      {"ctypes.CDLL(None).sleep(600)", SYS_clock_nanosleep},
      {"select.poll().poll(600_000)", SYS_poll},
      {"ctypes.CDLL(None).syscall(" + std::to_string(SYS_futex) +
           ", ctypes.byref(ctypes.c_int()), 0, 0, (ctypes.c_long * 2)(600))",
       SYS_futex}};
  for (const auto& wait : waits) {
    Process target(in_folder({"python3", "-c", "import ctypes, select; " + wait.first}));
    const auto is_in_wait = [&] {
      return probes::sleep_of({target.pid(), target.pid()}).value_or(probes::Sleep{}).syscall == wait.second;
    };
    eventually(is_in_wait, [&] { return wait.first; });
    ::kill(target.pid(), SIGSTOP);
    wait_for_state(target.pid(), 'T');
    ::kill(target.pid(), SIGCONT);
    wait_for_state(target.pid(), 'S');
    EXPECT_TRUE(is_in_wait()) << wait.first;
  }
}

using LoadedFiles = TracingTest;

TEST_F(LoadedFiles, AreToldApartOnTwoDisksWithOneInodeNumber) {
  const std::string setup =
      "mkdir a b && mount -t tmpfs none a && mount -t tmpfs none b && cp /bin/cat a && cp " +
      program("libimage_library.so") + " b/library.so && stat -c %i a/cat b/library.so";
  Process target(with_private_mounts(setup, in_folder({"env", "LD_PRELOAD=b/library.so", "a/cat"})));
  target.send("ready");
  target.wait_for_out("2\n2\nready");
  const LiveProcess process(target.pid());
  const probes::Modules modules(process);
  std::vector<std::string> names;
  for (const probes::Module& module : modules.all())
    names.push_back(std::filesystem::path(module.path).filename());
  EXPECT_THAT(names, ::testing::IsSupersetOf({"cat", "library.so"}));
}

}  // namespace
}  // namespace loopscope::testing_support
