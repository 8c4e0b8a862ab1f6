#pragma once

#include "probes/runtime.hpp"
#include "probes/target/procfs.hpp"

namespace loopscope::probes::ptrace {

/// A stop makes a long read or write return early, with a short count. The kernel does not show whether a
/// running thread is in one, so this goes by what the thread has done lately.
class TransferWatch {
 public:
  explicit TransferWatch(trace::ThreadId thread) : thread_(thread), older_(ticks()), newer_(older_) {}

  /// Takes one look. False for a thread that sleeps, is stopped or has gone.
  bool is_running();
  /// True if it has lately slept in a syscall that moves data, or has not mostly run its own code.
  bool may_be_under_way();

 private:
  struct Ticks {
    Instant at;
    std::uint64_t user = 0;
    std::uint64_t system = 0;
  };
  Ticks ticks() const;

  trace::ThreadId thread_;
  Ticks older_;
  Ticks newer_;
  Instant last_transfer_;
};

}  // namespace loopscope::probes::ptrace
