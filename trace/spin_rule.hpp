// When a source sends LoopAwake, and when it takes a loop's stacks for a spin.
// Like the vocabulary it is only a header, so that loopcore can use it and still stand alone.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "trace/event.hpp"

namespace loopscope::trace {

struct CpuTimes {
  Duration running{};
  Duration waiting{};    ///< runnable, but without a CPU
  bool is_exact = true;  ///< otherwise `running` is in steps of 10 ms, and `waiting` is not known
};

/// Follows one loop through spans of a tenth of a second.
class SpinRule {
 public:
  static constexpr std::chrono::milliseconds span{100};

  /// Running totals. `time` may count from any moment.
  struct Polls {
    Duration time{};
    std::uint64_t count = 0;
    std::uint64_t ready = 0;  ///< descriptors that they returned
  };
  /// The thread's running totals.
  struct Usage {
    std::optional<CpuTimes> cpu;
    std::optional<std::uint64_t> io_bytes;
  };

  bool is_span_over(Duration time) const { return time - polls_.time >= span; }
  /// Whether the last span had many polls, so that this one can give a LoopAwake.
  bool is_measuring() const { return usage_.cpu.has_value(); }
  /// The polls are counted by other means from now on.
  void restart_count(std::uint64_t count, std::uint64_t ready) { polls_ = {polls_.time, count, ready}; }

  /// Starts the next span. Empty unless the loop has polled all through this one without sleeping; the cause
  /// is left to the caller. `read_usage` reads /proc, so it is called only after many polls.
  template <typename ReadUsage>
  std::optional<LoopAwake> end_span(const Polls& now, const ReadUsage& read_usage) {
    constexpr std::uint64_t min_polls = 100;
    const Polls before = std::exchange(polls_, now);
    const Usage used_before = std::exchange(usage_, {});
    if (now.count < before.count + min_polls) return std::nullopt;
    usage_ = read_usage();
    if (!used_before.cpu || !usage_.cpu) return std::nullopt;

    LoopAwake awake{now.time - before.time, usage_.cpu->running - used_before.cpu->running,
                    now.count - before.count, now.ready - std::min(now.ready, before.ready)};
    // The kernel adds these times up only at its tick, and leaves out what the hypervisor takes.
    const Duration runnable = awake.cpu_time + (usage_.cpu->waiting - used_before.cpu->waiting);
    if (runnable < awake.span * 2 / 3) return std::nullopt;
    if (usage_.io_bytes && used_before.io_bytes) awake.io_bytes = *usage_.io_bytes - *used_before.io_bytes;
    return awake;
  }

 private:
  Polls polls_;
  Usage usage_;
};

/// More than this is work done in slices, which is what a loop is for.
inline constexpr Duration max_cpu_per_poll = std::chrono::microseconds(100);

/// Whether the polls moved less than a byte each, as far as is known.
inline bool does_little_io(const LoopAwake& awake) { return awake.io_bytes.value_or(0) < awake.polls; }

/// Whether the polls led to next to no I/O or work, so that the loop's stacks are worth taking.
inline bool looks_like_spin(const LoopAwake& awake) {
  return does_little_io(awake) && awake.cpu_time / awake.polls < max_cpu_per_poll;
}

/// Whether at least nine in ten of the polls returned a descriptor.
inline bool is_always_ready(const LoopAwake& awake) {
  return awake.ready.value_or(0) >= awake.polls - awake.polls / 10;
}

/// `descriptor` is its description, such as "pipe (fd 7)".
inline void blame_ready_descriptor(LoopAwake& awake, const std::string& descriptor) {
  awake.cause = descriptor + ", which is always ready";
  awake.cause_is_ready = true;
}

}  // namespace loopscope::trace
