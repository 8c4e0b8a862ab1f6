#include "probes/process/process.hpp"

#include "probes/arch/cpu.h"

namespace loopscope::probes {

std::optional<int> Sleep::epoll_fd() const {
  return cpu_is_epoll_wait(syscall) ? std::optional(static_cast<int>(arguments[0])) : std::nullopt;
}

bool is_in_poll(Process& process, pid_t tid, int epoll_fd) {
  const auto sleep = process.sleep_of(tid);
  return sleep && sleep->epoll_fd() == epoll_fd;
}

}  // namespace loopscope::probes
