#pragma once

#include <functional>
#include <memory>

#include "trace/analysis/report.hpp"
#include "trace/analysis/status.hpp"
#include "trace/event.hpp"

namespace loopscope::trace {

/// Turns events into a report as they stream past, in bounded memory. It reads no clock and no file, so a
/// live run and a replay give the same answer.
class Analysis final : public EventSink {
 public:
  enum class Moment { began, revised, ended };
  /// Hears of each finding as soon as it is one, again if its verdict changes, and when it is over.
  using Listener = std::function<void(Moment, const Finding&)>;

  /// Events outside `window` still count toward the findings that reach into it, so that those stay whole.
  explicit Analysis(Listener listener = {}, Window window = {});
  ~Analysis() override;

  void on_event(const Event& event) override;
  /// Everything so far. What is still going on appears as ongoing.
  Report report() const;
  Status status() const;
  /// From now on, findings, loops and processes that end are left out of the report, and take no memory.
  /// Nor is any profile kept.
  void forget_the_past();
  /// `listener` hears the notes that the analysis makes itself, as against those that come as events.
  void listen_for_notes(std::function<void(const std::string&)> listener);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace loopscope::trace
