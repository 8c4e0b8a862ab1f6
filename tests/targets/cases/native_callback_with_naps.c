// Sleeps that are too brief to be seen might be those of a write, but must not cost the culprit.
// finding: long_callback
// expect: /finding/culprit/function = "crunch"
#include <time.h>

#include "tests/targets/common.h"

__attribute__((noinline)) static void crunch(void) { spin(2); }

static void on_timer(uv_timer_t* timer) {
  (void)timer;
  const struct timespec moment = {.tv_nsec = 1000};
  for (int round = 0; round < 250; ++round) {
    crunch();
    nanosleep(&moment, NULL);
  }
}

int main(void) {
  uv_timer_t timer;
  uv_timer_init(uv_default_loop(), &timer);
  uv_timer_start(&timer, on_timer, 30, 0);
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
