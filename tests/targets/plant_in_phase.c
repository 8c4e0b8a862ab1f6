// Usage: plant_in_phase PHASE [MS]. Runs one callback in that phase, for 50 ms unless told otherwise.
#include <string.h>

#include "tests/targets/common.h"

enum { pause_ms = 30 };

static int planted_ms = 50;
static const char* phase;
static uv_timer_t starter, ender, timer;
static uv_idle_t idle;
static uv_prepare_t prepare;
static uv_check_t check;
static uv_async_t wakeup;
static uv_pipe_t pipe_end;
static uv_write_t write_request;

static void on_end(uv_timer_t* handle) { uv_stop(handle->loop); }

static void hold(void) {
  spin(planted_ms);
  uv_update_time(uv_default_loop());
  uv_timer_start(&ender, on_end, pause_ms, 0);
}

static void on_timer(uv_timer_t* handle) {
  uv_timer_stop(handle);
  hold();
}

static void on_written(uv_write_t* request, int status) {
  if (request != &write_request || status != 0) abort();
  hold();
}

static void on_idle(uv_idle_t* handle) {
  uv_idle_stop(handle);
  hold();
}

static void on_prepare(uv_prepare_t* handle) {
  uv_prepare_stop(handle);
  hold();
}

static void on_wakeup(uv_async_t* handle) {
  uv_unref((uv_handle_t*)handle);
  hold();
}

static void on_check(uv_check_t* handle) {
  uv_check_stop(handle);
  hold();
}

static void on_closed(uv_handle_t* handle) {
  (void)handle;
  hold();
}

static int is(const char* name) { return strcmp(phase, name) == 0; }

static void plant(uv_timer_t* handle) {
  if (is("timers")) {
    uv_timer_start(&timer, on_timer, 1, 0);
  } else if (is("pending")) {
    write_to_new_pipe(&pipe_end, &write_request, on_written);
  } else if (is("idle")) {
    uv_idle_start(&idle, on_idle);
  } else if (is("prepare")) {
    uv_prepare_start(&prepare, on_prepare);
  } else if (is("poll")) {
    uv_async_init(handle->loop, &wakeup, on_wakeup);
    uv_async_send(&wakeup);
  } else if (is("check")) {
    uv_check_start(&check, on_check);
    // A check handle alone would let the poll before it sleep for ever.
    uv_timer_start(&ender, on_end, pause_ms, 0);
  } else if (is("close")) {
    uv_close((uv_handle_t*)&timer, on_closed);
  } else {
    abort();
  }
}

int main(int argc, char** argv) {
  if (argc < 2) return EXIT_FAILURE;
  if (argc > 2) planted_ms = (int)strtol(argv[2], NULL, 10);
  phase = argv[1];
  uv_loop_t* loop = uv_default_loop();
  uv_timer_init(loop, &starter);
  uv_timer_init(loop, &ender);
  uv_timer_init(loop, &timer);
  uv_idle_init(loop, &idle);
  uv_prepare_init(loop, &prepare);
  uv_check_init(loop, &check);
  uv_timer_start(&starter, plant, pause_ms, 0);
  uv_run(loop, UV_RUN_DEFAULT);
  return EXIT_SUCCESS;
}
