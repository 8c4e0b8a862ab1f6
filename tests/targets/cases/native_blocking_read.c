// A C program with frame pointers reads a descriptor that is not ready.
// finding: blocking_call
// details: sample
// expect: /finding/culprit/function = "await_alarm"
// expect: /finding/culprit/line = 17
// expect: /finding/blocked/syscall = "read"
#include <sys/timerfd.h>
#include <unistd.h>

#include "tests/targets/common.h"

static void await_alarm(uv_timer_t* timer) {
  (void)timer;
  const int alarm = timerfd_create(CLOCK_MONOTONIC, 0);
  timerfd_settime(alarm, 0, &(struct itimerspec){.it_value.tv_nsec = 300L * ns_per_ms}, NULL);
  uint64_t rings = 0;
  if (read(alarm, &rings, sizeof rings) < 0) abort();
}

int main(void) {
  uv_timer_t timer;
  uv_timer_init(uv_default_loop(), &timer);
  uv_timer_start(&timer, await_alarm, 30, 0);
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
