// Sleeps in a timer's callback, until its stdin has something or ends.
#include <unistd.h>
#include <uv.h>

static void wait_for_orders(uv_timer_t* timer) {
  char order = 0;
  if (read(STDIN_FILENO, &order, 1) != 1) uv_timer_stop(timer);
}

int main(void) {
  uv_timer_t timer;
  uv_timer_init(uv_default_loop(), &timer);
  uv_timer_start(&timer, wait_for_orders, 1, 1);
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
