#include "cli/tracing/targets.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "cli/command_line/arguments.hpp"
#include "cli/output/terminal.hpp"
#include "cli/tracing/invoking_user.hpp"
#include "cli/tracing/own_descriptors.hpp"
#include "exporters/text/words.hpp"
#include "probes/backends/known.hpp"
#include "probes/capture/sources/live_sources.hpp"
#include "probes/process/live/launch.hpp"
#include "probes/process/live/procfs.hpp"
#include "probes/process/remedies.hpp"
#include "probes/runtimes/known.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {

using namespace std::chrono_literals;

Option Targets::pid_option() {
  return {.flags = "-p,--pid",
          .value_name = "PID[,PID...]",
          .help = "Trace these running processes, and their descendants",
          .handle =
              [this](const std::string& ids) {
                std::ranges::copy(parse_process_ids(ids), std::back_inserter(pids));
              },
          .repeats = true};
}

Option Targets::duration_option() {
  return {"-d,--duration", "TIME", "Stop after this long, such as 10s",
          [this](const std::string& time) { duration = parse_duration(time, {.default_unit = 1s}); }};
}

Option Targets::backend_option() {
  Choices names{"auto"};
  for (const std::string_view name : probes::backend_names()) names.emplace_back(name);
  return {.flags = "--backend",
          .value_name = "NAME",
          .help = "auto (default), bpf, or ptrace, which samples and needs no root",
          .handle =
              [this, names](const std::string& text) {
                const std::size_t choice = parse_choice(text, names);
                backend_ = choice == 0 ? "" : names.at(choice);
              },
          .choices = names};
}

std::vector<Option> Targets::trace_options() {
  const Choices names{"sample", "phases", "callbacks", "auto"};
  const auto set_detail = [this, names](const std::string& text) {
    const std::size_t choice = parse_choice(text, names);
    trace.adapts = names.at(choice) == "auto";
    trace.detail = trace.adapts ? trace::Detail::phases : static_cast<trace::Detail>(choice);
  };
  return {{.flags = "--detail",
           .value_name = "LEVEL",
           .help = "auto (default), sample, phases or callbacks",
           .handle = set_detail,
           .choices = names},
          {"--stall", "TIME", "The shortest hold-up that is a finding (default 100ms)",
           [this](const std::string& time) { trace.stall_threshold = parse_duration(time); }},
          {"--rate", "HZ", "The profile's samples in each busy second (default 100; 0 for no profile)",
           [this](const std::string& rate) { trace.sample_rate = parse_rate(rate); }},
          no_requests_option(),
          source_option(),
          backend_option()};
}

Option Targets::no_requests_option() {
  return {"--no-requests", "", "Read nothing of HTTP requests: no path, route or id",
          [this](const std::string&) { trace.names_requests = false; }};
}

Option Targets::source_option() {
  return {"--source", "", "Show the text of the culprit's line. A recording then holds the sampled lines",
          [this](const std::string&) { quotes_source = true; }};
}

void Targets::require_one(std::string_view verb) const {
  if (pids.empty() != command.empty()) return;
  throw UsageError(fmt::format(
      "say what to trace, in one way: either -p PID, or -- and a command, as in: loopscope {} -- node app.js",
      verb));
}

probes::Tracer Targets::make_tracer(trace::EventSink& sink) {
  return {trace, probes::live_sources(backend_),
          quotes_source ? source_lines_.emplace(sink, SourceLines::Stream::live) : sink};
}

void Targets::start(probes::Tracer& tracer, const std::function<bool()>& prepare_command) {
  const bool wants_probes = trace.detail != trace::Detail::sample;
  if (!backend_.empty() && !tracer.can_probe() && wants_probes && !trace.adapts)
    throw UsageError(
        fmt::format("--detail {} needs eBPF, and --backend {} can only sample. Leave one of them out.",
                    name_of(trace.detail), backend_));
  if (!command.empty()) {
    const std::optional<User> user = invoking_user();
    child_ = probes::launch(
        command,
        [&] {
          if (prepare_command && !prepare_command()) return false;
          restore_descriptor_limit();
          return !user || become(*user);
        },
        [&](pid_t pid) { return tracer.follow(pid); });
    tracer.follow(*child_);
  }
  for (pid_t& pid : pids) {
    if (StopSignals::received()) break;
    // People copy ids from tools that list threads.
    pid = probes::process_of(pid).value_or(pid);
    if (tracer.attach(pid)) continue;
    throw Error(
        fmt::format("neither process {} ({}) nor any that it has started runs an event loop: none has {}. "
                    "This lists those that do: loopscope ps",
                    pid, probes::name_of({pid, pid}), probes::known_runtimes()));
  }
  if (wants_probes && !tracer.can_probe() && backend_.empty()) {
    print_status(fmt::format(
        "Sampling without eBPF: phase times and stall lengths are estimates. For exact figures, {}.\n",
        probes::sudo_or("see: loopscope doctor")));
  }
  started_ = probes::Clock::now();
}

std::string Targets::description() const {
  return fmt::format("{} {} {}", pids.size() > 1 ? "processes" : "process",
                     fmt::join(child_ ? std::vector{*child_} : pids, ", "),
                     duration          ? "for " + exporters::duration_text(*duration)
                     : pids.size() > 1 ? "until they end, or Ctrl-C"
                                       : "until it ends, or Ctrl-C");
}

bool Targets::is_time_up() const { return duration && probes::Clock::now() - started_ >= *duration; }

bool Targets::should_go_on(const probes::Tracer& tracer) const {
  return tracer.has_targets() && !StopSignals::received() && !is_time_up();
}

std::optional<int> Targets::exit_status() const {
  if (!child_) return std::nullopt;
  // A terminal's Ctrl-C reaches the command too, and it may need a moment to stop.
  const auto deadline = probes::Clock::now() + (StopSignals::came_from_terminal() ? 2s : 0s);
  for (;; std::this_thread::sleep_for(10ms)) {
    if (const auto status = probes::exit_status_of(*child_)) return status;
    if (probes::Clock::now() >= deadline) break;
  }
  print_status(fmt::format("The command runs on, untraced. End it with: kill {}\n", *child_));
  return std::nullopt;
}

}  // namespace loopscope::cli
