// A C program watches a pipe that it never reads, so every poll returns at once.
// finding: busy_spin
// details: sample
// expect: /finding/spin/cause has pipe
// expect: /finding/spin/cause has always ready
#include <unistd.h>

#include "tests/targets/common.h"

static void ignore(uv_poll_t* poll, int status, int events) { (void)poll, (void)status, (void)events; }

static void stop(uv_timer_t* timer) { uv_stop(timer->loop); }

int main(void) {
  int ends[2];
  if (pipe(ends) != 0 || write(ends[1], "x", 1) != 1) abort();
  uv_poll_t poll;
  uv_poll_init(uv_default_loop(), &poll, ends[0]);
  uv_poll_start(&poll, UV_READABLE, ignore);
  uv_timer_t timer;
  uv_timer_init(uv_default_loop(), &timer);
  uv_timer_start(&timer, stop, 2000, 0);
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  return 0;
}
