// Each of three threads keeps its id on its stack, and never sleeps. It says "ready" once all of them run.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { thread_count = 3 };

static pthread_barrier_t started;

static void* keep_busy(void* unused) {
  volatile uint64_t mark = (uint64_t)syscall(SYS_gettid) << 32;
  pthread_barrier_wait(&started);
  while (mark != 0) {
  }
  return unused;
}

int main(void) {
  pthread_barrier_init(&started, NULL, thread_count + 1);
  for (int count = 0; count < thread_count; ++count) pthread_create(&(pthread_t){0}, NULL, keep_busy, NULL);
  pthread_barrier_wait(&started);
  dprintf(STDOUT_FILENO, "ready\n");
  pause();
}
