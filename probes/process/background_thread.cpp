#include "probes/process/background_thread.hpp"

#include <csignal>
#include <system_error>

namespace loopscope::probes {

std::thread start_background_thread(std::function<void()> work) {
  // A new thread inherits the mask.
  sigset_t all, before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread thread;
  try {
    thread = std::thread(std::move(work));
  } catch (const std::system_error& error) {
    errno = error.code().value();
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace loopscope::probes
