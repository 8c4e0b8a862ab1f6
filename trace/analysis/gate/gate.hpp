#pragma once

#include <set>

#include "trace/analysis/analysis.hpp"
#include "trace/analysis/gate/ignore_list.hpp"

namespace loopscope::trace {

/// Why a finding is not held against the program, whatever its kind.
enum class Excuse : std::uint8_t { slow_start, module_loading, runner };
inline constexpr std::array<std::string_view, 3> excuse_names{"slow_start", "module_loading", "runner"};
constexpr std::string_view name_of(Excuse value) { return excuse_names.at(static_cast<std::size_t>(value)); }

struct Limits {
  std::optional<Duration> max_stall;
  std::optional<Duration> max_pool_wait;
  std::optional<double> max_busy;     ///< for any loop, as a share of the time in which it ran
  std::optional<Duration> max_delay;  ///< for any loop's delay_p99
  std::set<FindingKind> kinds;        ///< these fail, whatever a limit above allows
  bool default_kinds = true;  ///< every kind with `fails_check` fails too, unless a limit allows for it
  std::set<Excuse> refused;
  IgnoreList ignored;
  struct Allowance {
    double busy = 0;
    Duration delay{};
  };
  std::map<std::string, Allowance> allowances;  ///< by a loop's name; they replace limits that are lower

  /// The shortest finding that can break one.
  Duration strictest() const {
    return std::min(max_stall.value_or(Duration::max()), max_pool_wait.value_or(Duration::max()));
  }
  /// Allows each loop a little more than its namesakes had in an earlier run.
  void allow_for(const Report& baseline);
};

/// Findings that would have failed, but for one reason.
struct Excused {
  std::string_view reason;  ///< the name of an Excuse or of a kind, as --fail-on takes it
  Finding worst;
  std::uint64_t count = 0;
  Duration total{};
};

/// A loop that is over a limit, with the figures that are.
struct LoopBreach {
  const LoopReport* loop = nullptr;
  std::optional<double> busy;
  std::optional<Duration> delay;
};

std::vector<LoopBreach> loops_over(const Limits& limits, const Report& report);

/// Holds a stream of events to limits.
class Gate final : public EventSink {
 public:
  explicit Gate(Limits limits);

  void on_event(const Event& event) override;
  /// The report, with only the findings that break a limit, and those of them that are ignored.
  Report report() const;
  std::vector<Excused> excused() const;

 private:
  /// `share` is the part of it that counts.
  bool is_over_limit(const Finding& finding, double share) const;
  bool breaks_limit(const Finding& finding) const;
  bool overload_breaks_limit(const LoadEvidence& load) const;
  void keep(Analysis::Moment moment, const Finding& finding);

  Limits limits_;
  Duration stall_threshold_{};  ///< the stream's own
  std::vector<Finding> broken_;
  std::vector<Finding> ignored_;
  std::map<std::string_view, Excused> excused_;
  std::uint64_t dropped_ = 0;
  std::uint64_t ignored_dropped_ = 0;
  Analysis analysis_;
};

}  // namespace loopscope::trace
