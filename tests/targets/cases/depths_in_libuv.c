// Known depths are planted in libuv's own queues.
// finding: long_callback
// details: sample callbacks
// expect: /finding/phase = "timers"
// expect: /main/queues/pending/max = 9
// expect: /main/queues/active_requests/max = 9
// expect: /main/queues/closing/max = 13
// expect: /main/queues/timers/max = 17
#include "tests/targets/common.h"

enum { writes = 9, closing = 13, timers = 17, pause_ms = 40, hold_ms = 250 };

static void nothing(uv_timer_t* timer) { (void)timer; }

static void plant_and_hold(uv_timer_t* starter) {
  static uv_pipe_t pipes[writes];
  static uv_write_t requests[writes];
  static uv_idle_t closed[closing];
  static uv_timer_t started[timers];
  for (int i = 0; i < writes; i++) {
    write_to_new_pipe(&pipes[i], &requests[i], NULL);
    // The queue is read while it grows, and only its tail changes.
    if (i == 0) spin(pause_ms);
  }
  for (int i = 0; i < closing; i++) {
    uv_idle_init(starter->loop, &closed[i]);
    uv_close((uv_handle_t*)&closed[i], NULL);
  }
  for (int i = 0; i < timers; i++) {
    uv_timer_init(starter->loop, &started[i]);
    uv_timer_start(&started[i], nothing, hold_ms + 50, 0);
  }
  spin(hold_ms);
}

int main(void) {
  uv_timer_t starter;
  uv_timer_init(uv_default_loop(), &starter);
  uv_timer_start(&starter, plant_and_hold, 30, 0);
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
