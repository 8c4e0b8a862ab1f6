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
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    ::sigaction(signal, nullptr, &before_[signal]);
    // Under nohup, a hang-up is to be ignored, by a launched command too.
    if (signal != SIGHUP || before_[signal].sa_handler != SIG_IGN) ::sigaction(signal, &action, nullptr);
  }
}

StopSignals::~StopSignals() {
  // Once one has come, the same may come again by another way, as from `timeout` or sudo.
  if (received()) return;
  for (const auto& [signal, action] : before_) ::sigaction(signal, &action, nullptr);
}

bool StopSignals::received() { return is_stop_requested; }
bool StopSignals::came_from_terminal() { return is_from_terminal; }

}  // namespace loopscope::cli
