// Findings as a reader wants them: repeats together, and the worst first.
#pragma once

#include <vector>

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// Findings are repeats of one fault if they are of one kind, and have the same culprit and the same route.
struct FaultIdentity {
  bool is_slow_start = false;
  std::string_view title;
  bool is_in_worker = false;  ///< where it holds up less, and has another fix
  Frame function;
  Frame caller;
  std::uint32_t line = 0;
  std::optional<Phase> phase;  ///< only where there is no culprit to go by
  std::optional<Request> route;
  friend auto operator<=>(const FaultIdentity&, const FaultIdentity&) = default;
};

FaultIdentity identity_of(const Finding& finding);

/// A stall in the program's start, which ended, and was no test and no starvation by the program's own jobs.
bool is_slow_start(const Finding& finding);
/// Whether it is neither a slow start, nor the loading of modules, nor the runner's work.
bool is_programs_fault(const Finding& finding);
/// Whether it is best described as that, and not by its kind.
bool is_loading_modules(const Finding& finding);
/// Whether it goes on in a live process, and has lasted long enough to be more than a stretch that was cut.
bool is_stuck(const Finding& finding);
/// Whether it is a stall that goes on, and is past being one more blip.
bool is_hung(const Finding& finding);
inline constexpr Duration hung_after = std::chrono::seconds(1);
/// That of its kind, unless there is a more telling one.
std::string_view title_of(const Finding& finding);
/// Its method and its route, which tell faults apart. A path does not, since it may differ each time.
std::optional<Request> route_of(const Finding& finding);
/// Such as "ran out of heap" or "was killed by SIGKILL".
std::string fate_of_process(std::string_view death);
/// The note that a report has of it.
std::string death_note(std::int32_t pid, std::string_view death);

/// A function by its name, its file's name and its package, which outlast an edit and a move to another
/// folder.
std::string identity_between_builds(const Frame& function);

struct Fault {
  const Finding* worst = nullptr;  ///< a fatal one, else one that hangs, else the longest
  std::uint64_t count = 0;
  Duration total{};        ///< of their lengths, which may overlap, and reach back before the recording
  Duration covered{};      ///< the part of the recording in which any of them was going on
  std::size_t places = 1;  ///< the loops or the pools that had it
  bool goes_on = false;    ///< one that is no stall had not ended

  bool is_ongoing() const { return goes_on || is_stuck(*worst); }
};

/// Those that are stuck or fatal lead, slow starts come last, and otherwise the order is by time lost.
std::vector<Fault> faults_in(const std::vector<Finding>& findings);

}  // namespace loopscope::trace
