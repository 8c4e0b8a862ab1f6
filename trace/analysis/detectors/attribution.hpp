#pragma once

#include <array>

#include "trace/analysis/report.hpp"

namespace loopscope::trace {

/// What a stack shows of whose work it is.
enum class Work : std::uint8_t {
  own,                ///< the user's function, or a package that the program needs
  test,               ///< the same, called by a test runner
  set_up,             ///< the user's code, run by a module that is being loaded
  resumed_set_up,     ///< a module's top level, going on after an await
  loading,            ///< the loader, or a package's top level
  loading_on_demand,  ///< the same, asked for by a function of the running program
  runner,
  unknown,  ///< it is all runtime
};

Work work_of(const Stack& stack, const ProcessFound& process);
/// Whether the user's code is to blame for it.
constexpr bool is_programs(Work work) { return work <= Work::resumed_set_up; }

/// How far a loop has come from its start. A process manager, a test runner or a loader's hooks load the
/// program from a loop that already runs, so the phase does not tell.
enum class Maturity : std::uint8_t {
  fresh,  ///< it has hardly waited for anything
  young,  ///< it may have waited for its parent, or for a transpiler
  grown,
};

/// Divides a finding's sampled time between the program, the loading of modules and the runner.
class Attribution {
 public:
  void add(Work work, Duration weight);
  /// Fills in the origin and the program's own share. The origin is the program's if its part of the finding
  /// is at least `enough`, whatever else there is.
  void attribute(Finding& finding, Duration enough) const;
  /// Whether the stall is part of its program's start, and nothing else in it lasts `threshold`.
  bool is_start(const Finding& stall, Maturity maturity, Duration threshold) const;

 private:
  /// Of the samples that show whose work they are. Very few of those do not speak for all the others.
  double share_of(std::initializer_list<Work> kinds) const;

  std::array<Duration, static_cast<std::size_t>(Work::unknown)> times_{};
  Duration known_{}, total_{};
};

}  // namespace loopscope::trace
