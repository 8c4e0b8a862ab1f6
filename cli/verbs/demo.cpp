#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "cli/command_line/arguments.hpp"
#include "cli/demo/scenarios.hpp"
#include "cli/output/terminal.hpp"
#include "cli/recordings/record_outputs.hpp"
#include "cli/tracing/stop_signals.hpp"
#include "loopcore/recorder/recorder.hpp"

namespace loopscope::cli {
namespace {

struct Scenario {
  std::string_view name;
  std::string_view plan;
  std::string (*run)();
};

/// The first is the default.
constexpr std::array<Scenario, 8> scenarios{{
    {"nexttick-starvation", "a tick queues the next tick, for a second", demo::nexttick_starvation},
    {"microtask-starvation", "a coroutine awaits settled promises, for a second", demo::microtask_starvation},
    {"long-callback", "one timer callback computes for a second", demo::long_callback},
    {"blocking-io", "a callback makes a synchronous read from a slow peer", demo::blocking_io},
    {"pool-saturation", "slow jobs take every pool thread, and a stat waits", demo::pool_saturation},
    {"busy-wait", "one loop polls its sockets, and another waits in epoll", demo::busy_wait},
    {"healthy", "an echo server is under load for a second", demo::healthy},
    {"ordering", "which callback runs first, and in which phase", demo::ordering},
}};

struct DemoSettings {
  const Scenario* scenario = scenarios.data();
  bool lists = false;
  OutputPaths paths;
};

Choices scenario_names() {
  Choices names(scenarios.size());
  std::ranges::transform(scenarios, names.begin(), &Scenario::name);
  return names;
}

const Scenario& parse_scenario(std::string text) {
  // Reports spell a finding's kind with underscores.
  std::ranges::replace(text, '_', '-');
  return scenarios.at(parse_choice(text, scenario_names()));
}

int list_scenarios() {
  std::string text;
  for (const Scenario& scenario : scenarios) text += fmt::format("{:<22}{}\n", scenario.name, scenario.plan);
  OutputFile(OutputFile::standard_output).write(text);
  return exit_done;
}

int run_scenario(const Scenario& scenario, const OutputPaths& paths) {
  // A scenario is short, so it is left to finish and its files are whole.
  const StopSignals signals;
  RecordOutputs outputs(paths);
  print_status(fmt::format("Running {}: {}.\n", scenario.name, scenario.plan));
  loopcore::Recorder recorder(outputs);
  const std::string outcome = scenario.run();
  recorder.stop();

  const bool is_stdout_taken = std::ranges::count(std::array{paths.recording, paths.json, paths.chrome},
                                                  OutputFile::standard_output) != 0;
  if (!is_stdout_taken) print_status("\n");
  outputs.finish(is_stdout_taken ? STDERR_FILENO : STDOUT_FILENO, outcome + "\n");
  return exit_done;
}

}  // namespace

Verb demo_verb() {
  const auto settings = std::make_shared<DemoSettings>();
  std::vector<Option> options{
      {"--list", "", "List the scenarios", [=](const std::string&) { settings->lists = true; }}};
  std::ranges::move(settings->paths.options("Also write a recording"), std::back_inserter(options));
  return {
      .name = "demo",
      .summary = "Run a built-in loop with a known fault, and report on it; needs no root",
      .options = std::move(options),
      .positionals = {{.name = "SCENARIO",
                       .help = fmt::format("One from --list (default {})", scenarios.front().name),
                       .handle = [=](const std::string& name) { settings->scenario = &parse_scenario(name); },
                       .required = false,
                       .choices = scenario_names()}},
      .examples =
          "  loopscope demo\n"
          "  loopscope demo pool-saturation --chrome trace.json",
      .run =
          [=] {
            return settings->lists ? list_scenarios() : run_scenario(*settings->scenario, settings->paths);
          },
  };
}

}  // namespace loopscope::cli
