// Starts a child as posix_spawn does, in its own memory. The child says its id, and calls exec at a byte of
// stdin.
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int become_cat(void* unused) {
  (void)unused;
  char order = 0;
  dprintf(STDOUT_FILENO, "child %d\n", getpid());
  if (read(STDIN_FILENO, &order, 1) == 1) execlp("cat", "cat", NULL);
  return 1;
}

int main(void) {
  static char stack[1 << 16];
  clone(become_cat, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
  pause();
}
