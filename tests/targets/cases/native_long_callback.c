// A C program without frame pointers, whose slow function is inlined into its callback.
// finding: long_callback
// details: sample
// expect: /finding/culprit/function = "spin"
// expect: /finding/culprit/file has targets/common.h
// expect: /finding/culprit/native = true
// expect: /finding/time/javascript_ms = 0
#include "tests/targets/common.h"

static void on_timer(uv_timer_t* timer) {
  (void)timer;
  spin(300);
}

int main(void) {
  uv_timer_t timer;
  uv_timer_init(uv_default_loop(), &timer);
  uv_timer_start(&timer, on_timer, 30, 0);
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
