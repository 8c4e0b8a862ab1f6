#include "probes/backends/backend.hpp"

#include <poll.h>

namespace loopscope::probes {

bool wait_until_readable(trace::Duration length, int descriptor) {
  pollfd request{.fd = descriptor, .events = POLLIN};
  const timespec wait{.tv_nsec = length.count()};
  return ::ppoll(&request, 1, &wait, nullptr) > 0;
}

void wait_while_reading(trace::Duration length, int descriptor, const std::function<void()>& read) {
  const Instant deadline = Clock::now() + length;
  for (; length.count() > 0 && wait_until_readable(length, descriptor); length = deadline - Clock::now())
    read();
}

bool is_in_waiting_poll(const Snapshot& taken) {
  const cpu_registers& registers = taken.head.registers;
  return cpu_is_waiting_poll(&registers, cpu_syscall_number(&registers));
}

}  // namespace loopscope::probes
