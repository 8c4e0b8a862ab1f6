// finding: long_callback
// expect: /finding/culprit/function has disturb
// expect: /target/interrupted = 0
// expect: /target/short_writes = 0
// expect: /target/signals = 2000
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>
#include <uv.h>

enum { SIGNALS = 2000, WAITS = 2000, WRITES = 40, WRITE_SIZE = 4 << 20 };

static volatile sig_atomic_t signals;
static int interrupted;
static int short_writes;
static int pipe_ends[2];
static char bytes[WRITE_SIZE];

static void count_signal(int number) {
  (void)number;
  ++signals;
}

static void* drain(void* unused) {
  char piece[1 << 16];
  while (read(pipe_ends[0], piece, sizeof piece) > 0) continue;
  return unused;
}

static inline __attribute__((always_inline)) void work(uint64_t ns) {
  for (const uint64_t end = uv_hrtime() + ns; uv_hrtime() < end;) continue;
}

// Does each thing that a stop at the wrong moment would spoil.
static void disturb(uv_timer_t* timer) {
  (void)timer;
  for (int each = 0; each < WRITES; ++each)
    short_writes += write(pipe_ends[1], bytes, sizeof bytes) != sizeof bytes;
  const int empty = epoll_create1(0);
  const struct timespec moment = {.tv_nsec = 1000};
  for (int each = 0; each < WAITS; ++each) {
    struct epoll_event event;
    interrupted += epoll_pwait2(empty, &event, 1, &moment, NULL) != 0;
    work(200000);
  }
  for (int each = 0; each < SIGNALS; ++each) {
    raise(SIGUSR1);
    work(100000);
  }
}

int main(void) {
  pthread_t drainer;
  if (pipe(pipe_ends) != 0 || pthread_create(&drainer, NULL, drain, NULL) != 0) return 1;
  signal(SIGUSR1, count_signal);
  uv_timer_t timer;
  uv_timer_init(uv_default_loop(), &timer);
  uv_timer_start(&timer, disturb, 100, 0);
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  printf("{\"interrupted\": %d, \"short_writes\": %d, \"signals\": %d}\n", interrupted, short_writes,
         (int)signals);
}
