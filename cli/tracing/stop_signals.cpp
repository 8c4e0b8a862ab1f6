#include "cli/tracing/stop_signals.hpp"

#include <atomic>
#include <csignal>

namespace loopscope::cli {
namespace {

std::atomic<bool> is_stop_requested;
std::atomic<bool> is_from_terminal;

void request_stop(int /*signal*/, siginfo_t* info, void* /*context*/) {
  if (info->si_code == SI_KERNEL) is_from_terminal = true;
  is_stop_requested = true;
}

}  // namespace

StopSignals::StopSignals() {
  struct sigaction action {};
  action.sa_sigaction = request_stop;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  // Under nohup, a hang-up is to be ignored, by a launched command too.
  struct sigaction before {};
  if (::sigaction(SIGHUP, nullptr, &before) == 0 && before.sa_handler != SIG_IGN)
    ::sigaction(SIGHUP, &action, nullptr);
}

bool StopSignals::received() const { return is_stop_requested; }

bool StopSignals::came_from_terminal() const { return is_from_terminal; }

}  // namespace loopscope::cli
