#pragma once

#include "probes/capture/loop/loop_context.hpp"

namespace loopscope::probes {

/// Lets a loop that sleeps in its poll rest, which is to go unread until its thread runs again.
class RestMonitor {
 public:
  explicit RestMonitor(LoopContext& context) : context_(context) {}

  bool is_resting() const { return is_resting_; }
  /// Call it for each record and each snapshot.
  void stir() { is_resting_ = false; }
  void on_alarm() {
    ++alarms_;
    stir();
  }
  /// Call it after each reading. `has_moved` is since the one before.
  void update(bool is_waiting, bool has_moved);
  /// The loop has a new channel.
  void restart();

 private:
  LoopContext& context_;
  bool is_resting_ = false;
  int alarms_ = 0;  ///< since the last reading
  int moves_ = 0;   ///< readings in a row at which it had moved
  int stills_ = 0;  ///< likewise, at which it had not
};

}  // namespace loopscope::probes
