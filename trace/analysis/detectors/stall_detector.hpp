#pragma once

#include <array>
#include <memory>
#include <optional>

#include "trace/analysis/detectors/overload_detector.hpp"
#include "trace/analysis/detectors/stack_evidence.hpp"
#include "trace/analysis/detectors/stall_evidence.hpp"

namespace loopscope::trace {

/// Follows one loop from poll to poll, and makes a finding of each stretch between them that is too long.
class StallDetector {
 public:
  /// Stalls that have ended go to `overload`, which makes findings of them.
  StallDetector(const Context& context, ThreadId thread, OverloadDetector& overload)
      : context_(context), thread_(thread), overload_(overload) {}

  void found(Time now, const LoopFound& loop);
  /// A timed move to `phase`. One to poll or poll_wait is a poll.
  void enter(Time now, Phase phase);
  void add(Time now, const LoopSampled& sample);
  void add(Time now, const StallSample& sample);
  void add(Time now, const StackSample& sample);
  /// For Blocked, Paused and QueueDepth.
  void add(const auto& event) {
    if (stretch_ && stretch_->sampled) stretch_->sampled->evidence.add(event);
  }
  void add(const Throttled& throttled);
  /// Announces the stretch if it has become a stall, and again if the verdict on it has changed.
  void advance(Time now);
  /// Whether time alone could make a stall.
  bool is_held() const { return stretch_ && stretch_->basis != Basis::guessed; }
  /// Silence no longer means that the loop has not polled.
  void stop_timing(Time now);
  void lose_events();
  void cut_off(Time now, const Ending& ending);
  std::optional<Finding> unfinished(Time now) const;
  Duration held_for(Time now) const;
  /// The lengths of the stretches that are over, stalls or not.
  const Histogram& delays() const { return delays_; }
  void forget_delays() { delays_ = {}; }
  /// For `time` in all, the next poll was further off than this.
  Duration delay_exceeded_for(Duration time, Time now) const;
  /// Whether the loop is in a stall that can be no part of an overload.
  bool is_own_finding() const;

 private:
  /// A stretch never runs from one of these into another.
  enum class Stage : std::uint8_t { startup, running, outside };
  /// What says that a stretch still goes on.
  enum class Basis : std::uint8_t {
    timed,    ///< silence: the next poll would be an event
    sampled,  ///< each sample
    guessed,  ///< nothing yet: it began at the last sampled poll
    doubted,  ///< only unbroken samples: events were lost
  };

  struct Samples {
    StallEvidence evidence;
    StackEvidence stacks;
  };

  struct Stretch {
    Stage stage = Stage::running;
    Basis basis = Basis::timed;
    Time start{};
    Time known_until{};
    std::optional<Phase> phase;
    std::array<Duration, phase_names.size()> phase_time{};
    Duration held_before{};
    Duration covered{};  ///< by StallSamples
    bool estimated = false;
    std::uint64_t id = 0;  ///< 0 until it is announced
    FindingKind announced_kind{};
    bool announced_culprit = false;
    Time next_review{};
    std::shared_ptr<Samples> sampled;  ///< null for nearly every stretch, of which each iteration has some

    const Samples& samples() const;
    Samples& samples_to_add_to();

    void extend(Time until);
    Time end(Time now) const { return basis == Basis::timed ? now : known_until; }
    bool reaches(Time time) const;
    bool is_delay() const { return stage != Stage::outside && basis != Basis::guessed; }
    bool mostly_covered(Time until) const { return 2 * covered > until - start; }
  };

  static Stage stage_of(std::optional<Phase> phase);
  Stretch& open(Time start, std::optional<Phase> phase, Basis basis);
  void close(Time end, bool ongoing = false);
  bool is_stall(const Stretch& stretch, Time end) const;
  bool is_flood(const Stretch& stretch, Time end) const;
  Maturity maturity_at(Time time) const;
  Finding describe(Stretch stretch, Time end, bool ongoing) const;

  const Context& context_;
  ThreadId thread_;
  OverloadDetector& overload_;
  std::optional<Stretch> stretch_;
  Histogram delays_;
  bool found_before_ = false;
  std::optional<Duration> age_when_found_;  ///< of its thread
  Time found_at_{};
  Duration waited_{};  ///< since then
  Ending ending_;
  Time last_end_{};  ///< no stretch may start before this
};

}  // namespace loopscope::trace
