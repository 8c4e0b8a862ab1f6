// Usage: record_tape [--backend NAME] [--detail LEVEL] [--stall TIME] [--rate HZ] -- COMMAND...
// Traces the command as `loopscope record` does, and writes tape.json and report.json.
#include <fstream>
#include <iostream>

#include "cli/tracing/targets.hpp"
#include "exporters/json.hpp"
#include "probes/capture/sources/live_sources.hpp"
#include "probes/process/live/launch.hpp"
#include "tests/tape/tape.hpp"

namespace loopscope::tape {
namespace {

int record_tape(const std::vector<std::string>& words) {
  cli::Targets targets;
  std::string backend;
  std::size_t next = 0;
  const std::vector<cli::Option> options = targets.trace_options();
  while (words.at(next) != "--") {
    const auto option = std::ranges::find(options, words[next++], &cli::Option::flags);
    if (option == options.end()) throw Error("a tape cannot be made with " + words[next - 1]);
    const std::string value = option->value_name.empty() ? "" : words.at(next++);
    if (option->flags == "--backend") backend = value;
    option->handle(value);
  }

  Tape tape;
  trace::Analysis analysis;
  tape.begin_step({{"start", targets.trace}});
  probes::Tracer tracer(targets.trace, taped_sources(tape, probes::live_sources(backend)), analysis);
  const auto follow = [&](pid_t pid) {
    tape.begin_step({{"follow", pid}});
    return tracer.follow(pid);
  };
  const pid_t child = probes::launch(
      {words.begin() + static_cast<long>(next) + 1, words.end()}, [] { return true; }, follow);
  follow(child);
  while (tracer.has_targets()) {
    tape.begin_step("step");
    tracer.step();
  }
  tape.begin_step("finish");
  tracer.finish();
  std::ofstream("tape.json") << tape.to_json();
  std::ofstream("report.json") << exporters::json_report(analysis.report());
  return probes::exit_status_of(child).value_or(1);
}

}  // namespace
}  // namespace loopscope::tape

int main(int count, char** words) try {
  return loopscope::tape::record_tape({words + 1, words + count});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
