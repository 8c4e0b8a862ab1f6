#pragma once

#include <vector>

#include "probes/process/process.hpp"

namespace loopscope::probes {

/// A copy of the oldest part of a thread's stack, which holds the frames that run its loop.
struct StackBase {
  Address start;
  std::vector<Address> words;

  Address address_of(std::size_t index) const { return start + index * word_size; }
  /// Where the oldest return address into this function lies. Null if there is none.
  Address find_return_into(Address function, std::uint64_t size) const;
};

/// Does not stop the thread. Below a running thread's stack pointer, the copy holds dead frames.
/// Empty when the stack cannot be found at this moment.
StackBase read_stack_base(Process& process, pid_t tid);

}  // namespace loopscope::probes
