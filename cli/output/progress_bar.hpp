#pragma once

#include <chrono>
#include <string>

namespace loopscope::cli {

/// One line on stderr, if that is a terminal, for work that turns out to be long. It is wiped at the end.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ~ProgressBar() { wipe(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// `share` is from 0 to 1. At 0 there is nothing to tell.
  void show(double share);
  /// Makes way for other text, until the next show().
  void wipe();

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point next_draw_;
  bool is_drawn_ = false;
};

}  // namespace loopscope::cli
