// Runs a loop on a second thread. At a line on stdin the main thread ends, and the loop then blocks until the
// next.
#include <pthread.h>
#include <stdio.h>

#include "tests/targets/common.h"

static pthread_t main_thread;
static uv_async_t main_thread_ends;

static void stall(uv_async_t* handle) {
  pthread_join(main_thread, NULL);
  getchar();
  uv_close((uv_handle_t*)handle, NULL);
}

static void* run_loop(void* loop) {
  uv_run(loop, UV_RUN_DEFAULT);
  return NULL;
}

int main(void) {
  main_thread = pthread_self();
  uv_async_init(uv_default_loop(), &main_thread_ends, stall);
  pthread_t thread;
  pthread_create(&thread, NULL, run_loop, uv_default_loop());
  puts("ready");
  fflush(stdout);
  getchar();
  uv_async_send(&main_thread_ends);
  pthread_exit(NULL);
}
