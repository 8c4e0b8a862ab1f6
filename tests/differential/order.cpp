// The rules for the order of turns. They leave open when a file operation finishes, and whether a timer is
// due where the clock's readings do not tell.
#include <algorithm>
#include <set>

#include "tests/differential/history.hpp"

namespace loopscope::differential {
namespace {

constexpr std::int64_t millisecond = 1'000'000;

/// A phase goes by the verb that gives it work: poll, check, timers, and round again.
Verb phase_after(Verb phase) {
  if (phase == Verb::file) return Verb::immediate;
  return phase == Verb::immediate ? Verb::timer : Verb::file;
}

struct Waiting : Event {
  int set_in_turn;
  bool overdue = false;

  int delay_ms() const { return std::max(value, 1); }
  std::int64_t earliest_due() const { return before_ns + delay_ms() * millisecond; }
  std::int64_t latest_due() const { return after_ns + delay_ms() * millisecond; }
};

class Referee {
 public:
  explicit Referee(Leeway leeway) : leeway_(leeway) {}

  std::string objection_to(const History& history) {
    for (const Event& event : history) {
      if (event.verb == Verb::turn && event.op != 0) {
        if (const std::string objection = start_turn(event); !objection.empty())
          return name_of(event) + " ran " + objection;
      }
      follow(event);
    }
    return waiting_.empty() ? "" : name_of(waiting_.front()) + " never ran";
  }

 private:
  void follow(const Event& event) {
    if (event.verb == Verb::turn) {
      turn_ = event;
      cancelled_itself_ = false;
    } else if (event.verb == Verb::cancel) {
      cancel(event.op);
    } else if (event.verb == Verb::timer || event.verb == Verb::immediate || event.verb == Verb::file) {
      if (event.op != turn_.op || !cancelled_itself_) waiting_.push_back({event, turn_number_});
    }
    // Node looks at its timers again no sooner than 1 ms after a timers phase.
    if (phase_ == Verb::timer || event.after_ns < turn_.after_ns + millisecond) return;
    for (Waiting& timer : waiting_)
      timer.overdue |= timer.verb == Verb::timer && timer.latest_due() <= event.after_ns;
  }

  void cancel(int op) {
    cancelled_itself_ |= op == turn_.op;
    for (const Waiting& timer : waiting_) {
      if (timer.op == op && timer.verb == Verb::timer) delays_cancelled_.insert(timer.delay_ms());
    }
    std::erase_if(waiting_, [&](const Waiting& waiting) { return waiting.op == op; });
  }

  std::string start_turn(const Event& turn) {
    const auto next = std::find_if(waiting_.begin(), waiting_.end(), [&](const Waiting& waiting) {
      return waiting.op == turn.op && waiting.round == turn.round;
    });
    if (next == waiting_.end()) return "though it was not waiting";
    if (next->verb == Verb::timer && turn.after_ns < next->earliest_due()) return "early";
    for (const Waiting& other : waiting_) {
      if (must_precede(other, *next)) return "before " + name_of(other);
    }

    ++turn_number_;
    // Empty phases leave no mark. A new phase is assumed wherever one is possible, as it permits the most.
    if (const Waiting* owed = owed_before_new(next->verb); !owed) {
      phase_ = next->verb;
      phase_began_ = turn_number_;
    } else if (next->verb != phase_ || !may_join_phase(*next)) {
      return "before " + name_of(*owed) + ", whose phase comes first";
    }
    delay_just_run_ = next->verb == Verb::timer ? next->delay_ms() : 0;
    delays_cancelled_.erase(delay_just_run_);
    waiting_.erase(next);
    return {};
  }

  /// Both are in `waiting_`, which is in the order of setting.
  bool must_precede(const Waiting& first, const Waiting& second) const {
    if (first.verb != second.verb || first.verb == Verb::file) return false;
    if (first.delay_ms() == second.delay_ms()) return &first < &second;
    if (leeway_.timer_lists &&
        (second.delay_ms() == delay_just_run_ || delays_cancelled_.contains(second.delay_ms()))) {
      return false;
    }
    return first.latest_due() < second.earliest_due();
  }

  /// What has to run before the loop can leave this phase and get to a new `target`.
  const Waiting* owed_before_new(Verb target) const {
    for (const Waiting& waiting : waiting_) {
      if (waiting.verb != Verb::immediate && !waiting.overdue) continue;
      if (waiting.verb == phase_ && waiting.set_in_turn < phase_began_) return &waiting;
      for (Verb passed = phase_after(phase_); passed != target; passed = phase_after(passed)) {
        if (waiting.verb == passed) return &waiting;
      }
    }
    return nullptr;
  }

  bool may_join_phase(const Waiting& next) const {
    return next.set_in_turn < phase_began_ || (next.verb == Verb::timer && leeway_.timers_join_phase);
  }

  Leeway leeway_;
  std::vector<Waiting> waiting_;
  Event turn_{Verb::turn};
  int turn_number_ = 0;
  bool cancelled_itself_ = false;  ///< such an interval is not set again
  Verb phase_ = Verb::immediate;   ///< timers come first after the main script, as they do after check
  int phase_began_ = 0;
  int delay_just_run_ = 0;
  std::set<int> delays_cancelled_;
};

}  // namespace

std::string find_wrong_order(const History& history, Leeway leeway) {
  return Referee(leeway).objection_to(history);
}

}  // namespace loopscope::differential
