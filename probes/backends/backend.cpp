#include "probes/backends/backend.hpp"

#include <poll.h>

namespace loopscope::probes {

void wait_while_reading(trace::Duration length, int descriptor, const std::function<void()>& read) {
  const Instant deadline = Clock::now() + length;
  for (; length.count() > 0; length = deadline - Clock::now()) {
    pollfd request{.fd = descriptor, .events = POLLIN};
    const timespec wait{.tv_nsec = length.count()};
    if (::ppoll(&request, 1, &wait, nullptr) <= 0) break;
    read();
  }
}

bool is_in_waiting_poll(const Snapshot& taken) {
  const cpu_registers& registers = taken.head.registers;
  return cpu_is_waiting_poll(&registers, static_cast<long>(registers.value[CPU_SYSCALL_NUMBER]));
}

}  // namespace loopscope::probes
