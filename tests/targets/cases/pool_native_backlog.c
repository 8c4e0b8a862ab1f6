// Work that a C program queues is named after its function.
// finding: pool_saturation
// details: sample
// env: UV_THREADPOOL_SIZE=1
// expect: /main/runtime = "libuv"
// expect: /pool/size = 1
// expect-timed: /pool/work/resize_image/count = 4
// expect-timed: /pool/work/resize_image/run/p99_ms in 95..200
// expect-timed: /pool/work/resize_image/wait/p99_ms in 280..500
#include <uv.h>

enum { images = 4, resize_ms = 100 };

static void resize_image(uv_work_t* request) {
  (void)request;
  uv_sleep(resize_ms);
}

static void submit(uv_timer_t* timer) {
  static uv_work_t requests[images];
  for (int i = 0; i < images; i++) uv_queue_work(timer->loop, &requests[i], resize_image, NULL);
}

int main(void) {
  uv_timer_t timer;
  uv_timer_init(uv_default_loop(), &timer);
  uv_timer_start(&timer, submit, 30, 0);
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
