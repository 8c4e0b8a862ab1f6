// A tape holds stacks as they were named when it was made. So here the readers name them again: each case
// that expects a culprit is stopped, time after time, until one of its stacks shows that culprit.
#include "probes/backends/ptrace/stop.hpp"
#include "probes/process/live/live_process.hpp"
#include "probes/runtimes/known.hpp"
#include "tests/support/case_run.hpp"

namespace loopscope::testing_support {
namespace {

struct NamingCase {
  std::filesystem::path file;
  Arguments expectations;
  friend std::ostream& operator<<(std::ostream& out, const NamingCase& self) {
    return out << self.file.stem().string();
  }
};

std::vector<NamingCase> naming_cases() {
  std::vector<NamingCase> cases;
  for (const auto& file : all_cases()) {
    const CaseFile settings = read_case(file);
    Arguments expectations = settings.expectations;
    std::erase_if(expectations, [](const std::string& line) {
      return !line.starts_with("/said/stack") &&
             (!line.starts_with("/finding/culprit/") || line.starts_with("/finding/culprit/share") ||
              line.starts_with("/finding/culprit/caller") ||
              line.starts_with("/finding/culprit/runners_up") ||
              line.starts_with("/finding/culprit/common_caller"));
    });
    // There the culprit submits a job, which takes too short a time to be caught.
    if (!expectations.empty() && settings.finding != "pool_saturation") cases.push_back({file, expectations});
  }
  return cases;
}

Json frames_json(const trace::Stack& stack) {
  constexpr std::array owners{"user", "dependency", "runtime"};
  Json frames = Json::array();
  for (const trace::Frame& frame : stack) {
    frames.push_back({{"function", trace::name_of(frame)},
                      {"file", frame.file},
                      {"line", frame.line},
                      {"column", frame.column},
                      {"owner", owners.at(static_cast<std::size_t>(frame.owner))},
                      {"native", frame.native},
                      {"inlined", frame.inlined},
                      {"recursive", frame.recursive}});
  }
  return frames;
}

bool shows_culprit(const Json& frames, const Arguments& expectations) {
  return std::ranges::any_of(frames, [&](const Json& frame) {
    const Json facts{{"finding", {{"culprit", frame}}}, {"said", {{"stack", stack_text(frames)}}}};
    return std::ranges::all_of(expectations,
                               [&](const std::string& line) { return bool(holds(line, facts)); });
  });
}

/// The stack of each loop, each taken and named while its thread stands still.
std::vector<Json> stacks_of(probes::Process& process, probes::Runtime& runtime) {
  std::vector<Json> stacks;
  for (const pid_t tid : process.threads()) {
    const auto loop = runtime.find_loop(tid);
    const auto reading = loop ? loop->read() : std::nullopt;
    if (!reading) continue;
    // A stop would start the poll's timeout anew, so the loop would never get to its timer.
    if (const auto sleep = process.sleep_of(tid); sleep && sleep->epoll_fd() == reading->epoll_fd) continue;
    const probes::ptrace::Stop stop(tid);
    if (stop.result() != probes::ptrace::Stop::Result::stopped) continue;
    auto [stack, awaiting] = loop->read_stack(loop->snapshot(stop.registers())).stack_and_awaiting();
    // As in a finding, it goes on through the functions that await.
    std::ranges::move(awaiting, std::back_inserter(stack));
    stacks.push_back(frames_json(stack));
  }
  return stacks;
}

class StoppedCase : public CommandLineTest, public ::testing::WithParamInterface<NamingCase> {};

TEST_P(StoppedCase, ShowsItsCulprit) {
  const CaseFile settings = read_case(GetParam().file);
  if (!can_run(settings)) GTEST_SKIP() << "this Node lacks " << settings.needs;
  std::unique_ptr<Process> target;
  std::shared_ptr<probes::Process> process;
  std::unique_ptr<probes::Runtime> runtime;
  std::string deepest;
  const auto is_shown = [&] {
    // However slow the machine, a later run is caught.
    if (!target || !target->running()) {
      target = std::make_unique<Process>(Command{settings.command, settings.environment, folder_.path()});
      runtime.reset();
    }
    if (!runtime || runtime->is_provisional() || !runtime->is_safe_to_probe()) {
      runtime = probes::recognise(process = std::make_shared<probes::LiveProcess>(target->pid()));
      return false;
    }
    return std::ranges::any_of(stacks_of(*process, *runtime), [&](const Json& frames) {
      if (const std::string text = stack_text(frames); text.size() > deepest.size()) deepest = text;
      return shows_culprit(frames, GetParam().expectations);
    });
  };
  EXPECT_NO_THROW(eventually(is_shown, [&] { return "its culprit. The deepest stack was: " + deepest; }));
}

INSTANTIATE_TEST_SUITE_P(Targets, StoppedCase, ::testing::ValuesIn(naming_cases()));

using StoppedTicks = CommandLineTest;

TEST_F(StoppedTicks, TheNextTickIsNamedWhenNoneIsOnTheStack) {
  Process target(in_folder({node(), script("stuck.js"), "ticks"}));
  target.wait_for_out("stuck");
  const auto runtime = probes::recognise(std::make_shared<probes::LiveProcess>(target.pid()));
  const auto loop = runtime->find_loop(target.pid());
  ASSERT_TRUE(loop && loop->read());
  trace::Stack next;
  const auto is_between_ticks = [&] {
    const probes::ptrace::Stop stop(target.pid());
    const probes::Snapshot taken = loop->snapshot(stop.registers());
    const trace::Stack stack = loop->read_stack(taken).stack();
    if (std::ranges::count(stack, trace::Frame::Owner::user, &trace::Frame::owner) != 0) return false;
    next = loop->read_callback(loop->next_tick(taken, stack)).stack();
    return !next.empty();
  };
  eventually(is_between_ticks, [] { return "a stop between two ticks"; });
  EXPECT_EQ(next.front().function, "requeue");
  EXPECT_EQ(next.front().line, 11);
}

}  // namespace
}  // namespace loopscope::testing_support
