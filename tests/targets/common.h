#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <uv.h>

enum { ns_per_ms = 1000000 };

static inline void spin(uint64_t ms) {
  const uint64_t end = uv_hrtime() + ms * ns_per_ms;
  while (uv_hrtime() < end) {
  }
}

/// The write succeeds at once, so libuv defers its callback to the pending phase.
static inline void write_to_new_pipe(uv_pipe_t* pipe, uv_write_t* request, uv_write_cb written) {
  uv_file ends[2];
  if (uv_pipe(ends, 0, 0) != 0) abort();
  uv_pipe_init(uv_default_loop(), pipe, 0);
  uv_pipe_open(pipe, ends[1]);
  const uv_buf_t byte = uv_buf_init("x", 1);
  if (uv_write(request, (uv_stream_t*)pipe, &byte, 1, written) != 0) abort();
}
