#include "probes/process/live/suspension.hpp"

#include <poll.h>
#include <sys/signalfd.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

#include "trace/descriptor.hpp"

#include "probes/process/background_thread.hpp"

namespace loopscope::probes {
namespace {

std::atomic<bool> was_continued;
/// A suspension takes it whole.
std::shared_mutex suspension;

sigset_t only(int signal) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  return signals;
}

void block(const sigset_t& signals) { ::pthread_sigmask(SIG_BLOCK, &signals, nullptr); }

/// The main thread may be waiting for the reader of a pipe, which the same Ctrl-Z has suspended.
void suspend_when_main_thread_does_not() {
  const sigset_t signals = only(SIGTSTP);
  // It is never read, so that the signal stays pending.
  const Descriptor pending(::signalfd(-1, &signals, SFD_CLOEXEC));
  for (pollfd request{.fd = pending.get(), .events = POLLIN}; pending;) {
    ::poll(&request, 1, -1);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    // ncurses has a handler, which must not run beside the thread that draws.
    struct sigaction action {};
    if (::sigaction(SIGTSTP, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) allow_suspension();
  }
}

}  // namespace

SuspensionDetector::SuspensionDetector() {
  std::signal(SIGCONT, [](int /*signal*/) { was_continued = true; });
}

bool SuspensionDetector::is_pending() const { return was_continued; }

std::optional<Instant> SuspensionDetector::take(trace::Duration at_least) {
  const Instant before = Clock::now();
  const bool is_continued = was_continued.exchange(false);
  // The suspension itself may fall between any two of these lines.
  const Instant now = is_continued ? Clock::now() : before;
  const trace::Duration gap = now - std::exchange(last_check_, now);
  // SIGCONT also comes to a process that is running, from `fg` or `timeout`.
  if (!is_continued || gap < at_least) return std::nullopt;
  return now - gap / 2;
}

std::shared_lock<std::shared_mutex> hold_off_suspension() { return std::shared_lock(suspension); }

void defer_suspension() {
  block(only(SIGTSTP));
  static bool has_thread = false;
  if (has_thread) return;
  std::thread thread = start_background_thread(suspend_when_main_thread_does_not);
  if ((has_thread = thread.joinable())) thread.detach();
}

void allow_suspension() {
  sigset_t pending;
  if (::sigpending(&pending) != 0 || sigismember(&pending, SIGTSTP) != 1 || !suspension.try_lock()) return;
  const sigset_t signals = only(SIGTSTP);
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  block(signals);
  suspension.unlock();
}

}  // namespace loopscope::probes
