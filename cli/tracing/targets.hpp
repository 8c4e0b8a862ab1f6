// What the live verbs share: which processes to trace, and how.
#pragma once

#include <optional>

#include "cli/command_line/verb.hpp"
#include "cli/tracing/source_lines.hpp"
#include "cli/tracing/stop_signals.hpp"
#include "probes/capture/tracer.hpp"

namespace loopscope::cli {

/// The options refer to this object, so it must not move.
class Targets {
 public:
  Option pid_option();
  Option duration_option();
  Option backend_option();
  Option no_requests_option();
  Option source_option();
  /// --detail, --stall, --rate, --no-requests, --source and --backend.
  std::vector<Option> trace_options();
  /// Throws Error, with the fix, if the backend cannot be had.
  probes::Tracer make_tracer(trace::EventSink& sink);
  /// Throws UsageError unless either processes or a command were given.
  void require_one(std::string_view verb) const;
  /// Attaches to the processes, or launches the command. `prepare_command` runs in it, before its exec.
  void start(probes::Tracer& tracer, const std::function<bool()>& prepare_command = {});
  /// Such as "process 41 for 10.0 s".
  std::string description() const;
  bool is_time_up() const;
  /// False at -d, at a signal, and once the targets have ended.
  bool should_go_on(const probes::Tracer& tracer) const;
  /// The launched command's. Empty if there is none, or if it runs on, which is then said on stderr.
  std::optional<int> exit_status() const;

  std::vector<pid_t> pids;
  std::vector<std::string> command;
  std::optional<trace::Duration> duration;
  probes::TraceOptions trace;
  bool quotes_source = false;

 private:
  std::string backend_;  ///< empty for the best that works
  std::optional<SourceLines> source_lines_;
  std::optional<pid_t> child_;
  probes::Instant started_;
};

}  // namespace loopscope::cli
