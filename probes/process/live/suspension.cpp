#include "probes/process/live/suspension.hpp"

#include <atomic>
#include <csignal>
#include <utility>

namespace loopscope::probes {
namespace {

std::atomic<bool> was_continued;

}  // namespace

SuspensionWatch::SuspensionWatch() {
  std::signal(SIGCONT, [](int /*signal*/) { was_continued = true; });
}

bool SuspensionWatch::is_pending() const { return was_continued; }

std::optional<Instant> SuspensionWatch::look(trace::Duration at_least) {
  const Instant before = Clock::now();
  const bool is_continued = was_continued.exchange(false);
  // The suspension itself may fall between any two of these lines.
  const Instant now = is_continued ? Clock::now() : before;
  const trace::Duration gap = now - std::exchange(last_look_, now);
  // SIGCONT also comes to a process that is running, from `fg` or `timeout`.
  if (!is_continued || gap < at_least) return std::nullopt;
  return now - gap / 2;
}

}  // namespace loopscope::probes
