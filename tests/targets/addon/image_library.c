// A library that computes for 300 ms.
#include <time.h>

unsigned long resize_image(void) {
  volatile unsigned long pixels = 0;
  for (const clock_t end = clock() + CLOCKS_PER_SEC * 3 / 10; clock() < end;) {
    for (int pixel = 0; pixel < 1000000; pixel++) pixels += 1;
  }
  return pixels;
}
