#include <fmt/core.h>
#include <unistd.h>

#include <memory>
#include <thread>

#include "cli/arguments.hpp"
#include "cli/invoking_user.hpp"
#include "cli/record_outputs.hpp"
#include "cli/stop_signals.hpp"
#include "cli/terminal.hpp"
#include "exporters/text/words.hpp"
#include "probes/capture/launch.hpp"
#include "probes/capture/tracer.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

using namespace std::chrono_literals;

struct RecordSettings {
  std::optional<pid_t> pid;
  std::vector<std::string> command;
  std::optional<trace::Duration> duration;
  OutputPaths paths;
  probes::TraceOptions trace;
};

trace::Detail parse_detail(const std::string& text) {
  constexpr std::array<std::string_view, 4> names{"sample", "phases", "callbacks", "auto"};
  const std::size_t choice = parse_choice(text, names);
  return names.at(choice) == "auto" ? trace::Detail::phases : static_cast<trace::Detail>(choice);
}

/// Never the name of an earlier recording, which may be the only one of an incident.
std::filesystem::path unused_recording_name() {
  std::string name = "loopscope.loop";
  std::error_code unreadable;
  for (int number = 2; std::filesystem::exists(name, unreadable); ++number)
    name = fmt::format("loopscope-{}.loop", number);
  return name;
}

pid_t start_command(const std::vector<std::string>& command, probes::Tracer& tracer) {
  const std::optional<User> user = invoking_user();
  const pid_t child = probes::launch(
      command, [&] { return !user || become(*user); }, [&](pid_t pid) { return tracer.follow(pid); });
  tracer.follow(child);
  return child;
}

/// A terminal's Ctrl-C reaches the command too, and it may need a moment to stop.
int status_of_command(pid_t child, const StopSignals& signals) {
  const auto deadline = probes::Clock::now() + (signals.came_from_terminal() ? 2s : 0s);
  for (;; std::this_thread::sleep_for(10ms)) {
    if (const auto status = probes::exit_status_of(child)) return *status;
    if (probes::Clock::now() >= deadline) break;
  }
  print_status(fmt::format("The command runs on, untraced. End it with: kill {}\n", child));
  return exit_done;
}

int record(RecordSettings settings) {
  if (settings.pid.has_value() == !settings.command.empty()) {
    throw UsageError(
        "say what to trace, in one way: either -p PID, or -- and a command, as in: loopscope record -- node "
        "app.js");
  }
  if (!settings.paths.recording) settings.paths.recording = unused_recording_name();
  const StopSignals signals;
  RecordOutputs outputs(settings.paths);
  probes::Tracer tracer(settings.trace, outputs);
  // People copy ids from tools that list threads.
  const pid_t pid = settings.pid ? probes::process_of(*settings.pid).value_or(*settings.pid)
                                 : start_command(settings.command, tracer);
  if (settings.pid) tracer.attach(pid);
  print_status(fmt::format("Tracing process {} {}.\n", pid,
                           settings.duration ? "for " + exporters::duration_text(*settings.duration)
                                             : "until it ends, or Ctrl-C"));

  const probes::Instant began = probes::Clock::now();
  const auto is_time_up = [&] {
    return settings.duration && probes::Clock::now() - began >= *settings.duration;
  };
  while (tracer.has_targets() && !signals.received() && !is_time_up() && !outputs.has_failed()) tracer.step();
  tracer.finish();
  outputs.finish(STDERR_FILENO);
  return settings.pid ? exit_done : status_of_command(pid, signals);
}

}  // namespace

Verb record_verb() {
  const auto settings = std::make_shared<RecordSettings>();
  std::vector<Option> options{
      {"-p,--pid", "PID", "Trace this running process",
       [=](const std::string& id) { settings->pid = parse_process_id(id); }},
      {"-d,--duration", "TIME", "Stop after this long, such as 10s",
       [=](const std::string& time) { settings->duration = parse_duration(time, {.default_unit = 1s}); }},
      {"--detail", "LEVEL", "auto (default), sample, phases or callbacks",
       [=](const std::string& level) { settings->trace.detail = parse_detail(level); }},
      {"--stall", "TIME", "The shortest hold-up that is a finding (default 100ms)",
       [=](const std::string& time) { settings->trace.stall_threshold = parse_duration(time); }}};
  std::ranges::move(settings->paths.options("The recording (default loopscope.loop)"),
                    std::back_inserter(options));
  return {
      .name = "record",
      .summary = "Trace a process, and say what holds its event loop",
      .options = std::move(options),
      .command = [=](std::vector<std::string> words) { settings->command = std::move(words); },
      .examples =
          "  sudo loopscope record -p 4242 -d 10s\n"
          "  sudo loopscope record --chrome trace.json -- node app.js",
      .run = [=] { return record(*settings); },
  };
}

}  // namespace loopscope::cli
