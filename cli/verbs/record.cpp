#include <fmt/core.h>
#include <unistd.h>

#include <memory>

#include "cli/output/terminal.hpp"
#include "cli/recordings/record_outputs.hpp"
#include "cli/tracing/targets.hpp"

namespace loopscope::cli {
namespace {

struct RecordSettings {
  Targets targets;
  OutputPaths paths;
};

/// Never the name of an earlier recording, which may be the only one of an incident.
std::filesystem::path unused_recording_name() {
  std::string name = "loopscope.loop";
  std::error_code unreadable;
  for (int number = 2; std::filesystem::exists(name, unreadable); ++number)
    name = fmt::format("loopscope-{}.loop", number);
  return name;
}

int record(Targets& targets, OutputPaths paths) {
  targets.require_one("record");
  if (!paths.recording) paths.recording = unused_recording_name();
  const StopSignals signals;
  RecordOutputs outputs(paths);
  probes::Tracer tracer = targets.make_tracer(outputs);
  targets.start(tracer);
  print_status(fmt::format("Tracing {}.\n", targets.description()));
  while (targets.should_go_on(tracer) && !outputs.has_failed()) tracer.step();
  tracer.finish();
  outputs.finish(STDERR_FILENO);
  return targets.exit_status().value_or(exit_done);
}

}  // namespace

Verb record_verb() {
  const auto settings = std::make_shared<RecordSettings>();
  Targets& targets = settings->targets;
  std::vector<Option> options{targets.pid_option(), targets.duration_option()};
  std::ranges::move(targets.trace_options(), std::back_inserter(options));
  std::ranges::move(settings->paths.options("The recording (default loopscope.loop)"),
                    std::back_inserter(options));
  return {
      .name = "record",
      .summary = "Trace a process, and say what holds its event loop and where its time goes",
      .options = std::move(options),
      .command = [=](std::vector<std::string> words) { settings->targets.command = std::move(words); },
      .examples =
          "  sudo loopscope record -p 4242 -d 10s\n"
          "  sudo loopscope record --chrome trace.json -- node app.js",
      .run = [=] { return record(settings->targets, settings->paths); },
  };
}

}  // namespace loopscope::cli
