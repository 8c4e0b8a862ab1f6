#include <unistd.h>

#include <memory>

#include "cli/output/output_file.hpp"
#include "cli/output/terminal.hpp"
#include "cli/tracing/targets.hpp"
#include "exporters/json.hpp"
#include "exporters/text/live.hpp"
#include "probes/capture/sources/core_inspection.hpp"
#include "probes/process/losses.hpp"
#include "trace/error.hpp"
#include "trace/tee.hpp"

namespace loopscope::cli {
namespace {

struct InspectSettings {
  Targets targets;
  std::optional<std::filesystem::path> core;
  std::string executable;
  std::string root;
  bool is_json = false;
};

/// A loop that lives from one job to the next has none for a moment, while the last one runs.
std::optional<std::vector<trace::Keeper>> keepers_of(probes::LoopReader& loop) {
  constexpr int attempts = 30;
  auto keepers = loop.keepers();
  for (int attempt = 1; attempt < attempts && keepers && keepers->empty() && loop.read(); ++attempt)
    keepers = loop.keepers();
  return keepers;
}

trace::Inspection inspect_live(Targets& targets) {
  // Long enough for a verdict on a loop that is stuck, and for a vote on its culprit.
  targets.duration = std::chrono::milliseconds(300);
  targets.trace.detail = trace::Detail::sample;
  targets.trace.adapts = false;
  targets.trace.sample_rate = 200;
  const StopSignals signals;
  trace::Analysis analysis;
  trace::RecentSamples samples;
  trace::Tee sinks(analysis, &samples);
  probes::Tracer tracer = targets.make_tracer(sinks);
  targets.start(tracer);
  do tracer.step();
  while (targets.should_go_on(tracer));
  tracer.flush();
  trace::Inspection inspection{analysis.status(), analysis.report().findings};
  tracer.for_each_process([&](probes::TracedProcess& process) {
    const pid_t pid = process.process().pid();
    if (process.process().is_stopped()) inspection.stopped.insert(pid);
    for (auto& [tid, loop] : process.loops()) {
      inspection.busy_stacks[{pid, tid}] = samples.typical_stack_of({pid, tid});
      if (auto keepers = keepers_of(loop.reader())) inspection.keepers[{pid, tid}] = std::move(*keepers);
      if (auto requests = loop.reader().open_requests())
        inspection.requests[{pid, tid}] = std::move(*requests);
      if (auto tasks = loop.reader().tasks()) inspection.tasks[{pid, tid}] = std::move(*tasks);
    }
  });
  if (!inspection.status.loops.empty()) return inspection;
  probes::refuse_lost_readings(inspection.status.losses.causes());
  throw Error(
      tracer.has_targets()
          ? "no event loop is running there now. To wait for one to start, use: loopscope record -p PID"
          : "the process ended while it was being inspected.");
}

int inspect(InspectSettings& settings) {
  if (settings.core && !settings.targets.pids.empty())
    throw UsageError("give either -p PID or --core FILE, and not both.");
  if (!settings.core && settings.targets.pids.empty())
    throw UsageError(
        "say which process to look at, with -p PID or --core FILE. This lists those that run: loopscope ps");
  if (!settings.core && (!settings.executable.empty() || !settings.root.empty()))
    throw UsageError("--executable and --root say where a core's files are, so they need --core FILE.");
  if (settings.core && settings.targets.quotes_source)
    throw UsageError("a core does not say whether its files have changed since, so --source needs -p PID.");
  const trace::Inspection inspection =
      settings.core ? probes::inspect_core(*settings.core,
                                           {settings.root.empty() ? "/" : settings.root, settings.executable},
                                           settings.targets.trace.names_requests)
                    : inspect_live(settings.targets);
  OutputFile(OutputFile::standard_output)
      .write(settings.is_json ? exporters::json_inspection(inspection)
                              : exporters::text_inspection(inspection, style_for(STDOUT_FILENO)));
  return exit_done;
}

}  // namespace

Verb inspect_verb() {
  const auto settings = std::make_shared<InspectSettings>();
  return {
      .name = "inspect",
      .summary = "Take one look: is it stuck, where, and what keeps it alive?",
      .options = {settings->targets.pid_option(),
                  {"--core", "FILE", "Read a core dump instead",
                   [=](const std::string& path) { settings->core = path; }},
                  {"--executable", "FILE", "The core's program, if it is no longer at its path",
                   [=](const std::string& path) { settings->executable = path; }},
                  {"--root", "FOLDER", "Where the core's paths start, such as a container's files",
                   [=](const std::string& path) { settings->root = path; }},
                  settings->targets.no_requests_option(),
                  settings->targets.source_option(),
                  settings->targets.backend_option(),
                  {"--json", "", "Print JSON", [=](const std::string&) { settings->is_json = true; }}},
      .examples = "  sudo loopscope inspect -p 4242\n  loopscope inspect --core core.4242",
      .run = [=] { return inspect(*settings); },
  };
}

}  // namespace loopscope::cli
