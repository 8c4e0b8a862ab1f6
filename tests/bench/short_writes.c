// Usage: loopscope record --backend ptrace -o /dev/null -- short_writes
// Counts the writes that stops cut short. Each comes in a stall, after the thread has computed for long
// enough to look safe, and goes to a pipe that is drained at once.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

#include "tests/targets/common.h"

enum { STALLS = 50, WRITES_IN_A_STALL = 10, WORK_MS = 57, WRITE_SIZE = 4 << 20 };

static int pipe_ends[2];
static int writes;
static int short_writes;
static char bytes[WRITE_SIZE];

static void* drain(void* unused) {
  char piece[1 << 16];
  while (read(pipe_ends[0], piece, sizeof piece) > 0) continue;
  return unused;
}

static void stall(uv_timer_t* timer) {
  for (int each = 0; each < WRITES_IN_A_STALL; ++each, ++writes) {
    spin(WORK_MS + each);
    short_writes += write(pipe_ends[1], bytes, sizeof bytes) != sizeof bytes;
  }
  uv_update_time(timer->loop);
  if (writes < STALLS * WRITES_IN_A_STALL) uv_timer_start(timer, stall, 20, 0);
}

int main(void) {
  pthread_t drainer;
  if (pipe(pipe_ends) != 0 || pthread_create(&drainer, NULL, drain, NULL) != 0) return 1;
  uv_timer_t timer;
  uv_timer_init(uv_default_loop(), &timer);
  uv_timer_start(&timer, stall, 200, 0);
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  printf("%d of %d writes were short\n", short_writes, writes);
}
