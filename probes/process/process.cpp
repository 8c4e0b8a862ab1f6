#include "probes/process/process.hpp"

#include <fmt/core.h>

#include <climits>
#include <cstring>

#include "probes/arch/cpu.h"
#include "trace/sleeping_syscalls.hpp"

namespace loopscope::probes {

std::optional<int> Sleep::epoll_fd() const {
  return cpu_is_epoll_wait(syscall) ? std::optional(static_cast<int>(arguments[0])) : std::nullopt;
}

std::vector<int> Descriptors::epoll_sets() {
  // Loops are made before their connections, of which there may be a million.
  constexpr std::size_t max_examined = 1024;
  std::vector<int> found = list(max_examined);
  std::erase_if(found, [&](int fd) { return !is_epoll(fd); });
  return found;
}

std::string signal_name(int signal) {
  const char* name = ::sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

trace::Blocked describe_sleep(Process& process, const Sleep& sleep) {
  using trace::Waits;
  const auto [name, waits] = trace::syscall_info(sleep.syscall);
  trace::Blocked blocked{name};
  if (waits == Waits::on_descriptor) {
    blocked.object = process.descriptors().describe(static_cast<int>(sleep.arguments[0]));
  } else if (waits == Waits::on_path || waits == Waits::on_second_path) {
    const std::string path =
        process.memory().text({sleep.arguments[waits == Waits::on_path ? 0 : 1]}, PATH_MAX);
    if (!path.empty()) blocked.object = "file " + path;
  }
  return blocked;
}

bool is_in_poll(Process& process, pid_t tid, int epoll_fd) {
  const auto sleep = process.sleep_of(tid);
  return sleep && sleep->epoll_fd() == epoll_fd;
}

}  // namespace loopscope::probes
