// The one place where each marker reaches both tracers: a USDT probe, and the journal.
#pragma once

#define STAP_SDT_ARG_CONSTRAINT r
#include <sys/sdt.h>

#include <atomic>
#include <cstdint>

#include "loopcore/internal/cpu.hpp"
#include "loopcore/journal.hpp"

namespace loopcore::detail {

using journal::Marker;

extern std::atomic<bool> journalling;
void append_record(Marker marker, std::uint64_t first, std::uint64_t second, std::uint64_t third);

inline void note(Marker marker, std::uint64_t first = 0, std::uint64_t second = 0, std::uint64_t third = 0) {
  if (journalling.load(std::memory_order_relaxed)) [[unlikely]]
    append_record(marker, first, second, third);
}

inline std::uint64_t word_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

// A probe's name has to be a token, hence the macro. The tracer reads a function's argument registers.
// Never inlined, so that it has one address to attach to for each marker.
#define LOOPCORE_MARKER(name)                                                                  \
  [[gnu::noinline]] inline void mark_##name(std::uint64_t first = 0, std::uint64_t second = 0, \
                                            std::uint64_t third = 0) {                         \
    LOOPCORE_PIN(pinned_first, 1, first);                                                      \
    LOOPCORE_PIN(pinned_second, 2, second);                                                    \
    LOOPCORE_PIN(pinned_third, 3, third);                                                      \
    STAP_PROBE3(loopcore, name, pinned_first, pinned_second, pinned_third);                    \
    note(Marker::name, first, second, third);                                                  \
  }

LOOPCORE_MARKER(run)
LOOPCORE_MARKER(phase)
LOOPCORE_MARKER(polled)
LOOPCORE_MARKER(timer)
LOOPCORE_MARKER(depth)
LOOPCORE_MARKER(callback)
LOOPCORE_MARKER(callback_end)
LOOPCORE_MARKER(drain)
LOOPCORE_MARKER(drain_end)
LOOPCORE_MARKER(job_submit)
LOOPCORE_MARKER(job_start)
LOOPCORE_MARKER(job_finish)
LOOPCORE_MARKER(job_callback)
LOOPCORE_MARKER(job_callback_end)

#undef LOOPCORE_MARKER

}  // namespace loopcore::detail
