// Prints its user and group from a running loop.
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

static void print_identity(uv_timer_t* timer) {
  (void)timer;
  printf("uid %u %u gid %u %u\n", getuid(), geteuid(), getgid(), getegid());
}

int main(void) {
  uv_timer_t timer;
  uv_timer_init(uv_default_loop(), &timer);
  uv_timer_start(&timer, print_identity, 50, 0);
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
