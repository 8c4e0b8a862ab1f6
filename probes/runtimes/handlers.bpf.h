// The list of runtimes whose probes need eBPF handlers of their own, as USDT markers do not.
#pragma once

#include "probes/runtimes/libuv/probes.bpf.h"

static __always_inline void on_runtime_site(const struct hit* hit, const struct cpu_registers* registers,
                                            struct site site) {
  if (libuv_on_site(hit, registers, site)) return;
}
