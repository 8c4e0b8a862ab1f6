#pragma once

#include <functional>
#include <map>

#include "exporters/text/style.hpp"
#include "trace/analysis/analysis.hpp"
#include "trace/analysis/faults.hpp"

namespace loopscope::exporters {

/// Tells of findings as they happen, a line each. Repeats of a fault are counted, and told of ever more
/// rarely, unless one lasts for seconds, or much longer than those before it.
class Announcer {
 public:
  /// `print` gets whole lines.
  Announcer(std::function<void(const std::string&)> print, Style style)
      : print_(std::move(print)), style_(style) {}

  void on_finding(trace::Analysis::Moment moment, const trace::Finding& finding);
  /// Tells of what has gone on for long, and of the repeats that are due. Call it after each event.
  void review(trace::Time now, const trace::Analysis& analysis);
  /// Tells of the repeats that are left.
  void finish();

 private:
  enum class Told : std::uint8_t { nothing, its_start, that_it_lasts };

  struct History {
    trace::Duration longest{};
    std::optional<trace::Finding> worst_repeat;  ///< of those that are still to be told of
    std::uint64_t repeats = 0;
    trace::Time due{};
    trace::Duration pause = std::chrono::seconds(2);
  };

  void on_end(const trace::Finding& finding, History& history);
  void tell_of_lasting(const trace::Finding& finding);
  void tell_of_repeats(History& history);
  void tell(std::string_view label, Tone tone, const trace::Finding& finding, const std::string& extent);

  std::function<void(const std::string&)> print_;
  Style style_;
  std::map<trace::FaultIdentity, History> faults_;
  std::map<std::uint64_t, Told> open_;  ///< by id
  trace::Duration began_at_{};
  trace::Time now_{};
  trace::Time next_review_{};
};

}  // namespace loopscope::exporters
