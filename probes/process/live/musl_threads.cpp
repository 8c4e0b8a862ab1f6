#include "probes/process/live/musl_threads.hpp"

#include <algorithm>

#include "probes/arch/cpu.h"

namespace loopscope::probes {
namespace {

bool is_in_thread_ring(const Memory& memory, Address thread) {
  const Address next = memory.pointer(thread + CPU_MUSL_THREAD_NEXT);
  return memory.pointer(thread) == thread && next && memory.pointer(next) == next &&
         memory.pointer(next + CPU_MUSL_THREAD_PREVIOUS) == thread;
}

pid_t thread_id_in(const Memory& memory, Address thread) {
  return memory.get<pid_t>(thread + CPU_MUSL_THREAD_ID).value_or(0);
}

}  // namespace

void MuslThreads::walk_ring(const Memory& memory, Address start) {
  constexpr std::size_t max_threads = 32768;
  known_.clear();
  Address thread = start;
  for (std::size_t count = 0; count < max_threads && memory.pointer(thread) == thread; ++count) {
    known_[thread_id_in(memory, thread)] = thread;
    if ((thread = memory.pointer(thread + CPU_MUSL_THREAD_NEXT)) == start || !thread) break;
  }
}

/// A stack is an anonymous mapping with its descriptor near the end, unless the kernel has merged it with
/// the next. One that it has not merged leads to all.
void MuslThreads::find_any(const Process& process) {
  const Instant now = Clock::now();
  if (!searches_.is_due(now)) return;
  const DutyCycle::Run search(searches_, now);
  const Memory& memory = process.memory();
  for (const Mapping& mapping : process.mappings()) {
    if (mapping.file.inode != 0 || mapping.executable) continue;
    Address at = std::max(mapping.start, mapping.end - CPU_MUSL_THREAD_REACH);
    for (const Address word : memory.words(at, (mapping.end - at) / word_size)) {
      if (word == at && is_in_thread_ring(memory, at) && thread_id_in(memory, at) > 0) {
        walk_ring(memory, at);
        // Other structures are linked like this too, but the main thread is in this ring.
        if (known_.contains(process.own_id_of(process.pid()).value_or(-1))) return;
        known_.clear();
      }
      at = at + word_size;
    }
  }
}

Address MuslThreads::descriptor_of(const Process& process, pid_t tid) {
  const Memory& memory = process.memory();
  const auto id = process.own_id_of(tid);
  if (!id) return {};
  const auto is_current = [&](const auto& entry) {
    return memory.pointer(entry.second) == entry.second && thread_id_in(memory, entry.second) == entry.first;
  };
  if (const auto known = known_.find(*id); known != known_.end() && is_current(*known)) return known->second;
  if (const auto other = std::ranges::find_if(known_, is_current); other != known_.end()) {
    walk_ring(memory, other->second);
  } else {
    known_.clear();
    find_any(process);
  }
  return known_.contains(*id) ? known_.at(*id) : Address{};
}

}  // namespace loopscope::probes
