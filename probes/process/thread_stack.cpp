#include "probes/process/thread_stack.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "probes/process/live/procfs.hpp"

namespace loopscope::probes {
namespace {

constexpr std::uint64_t base_size = 64 * 1024;

/// glibc keeps a thread's robust futex list in its descriptor, which lies just above its stack.
Address thread_descriptor(pid_t tid) {
  Address head;
  std::size_t size = 0;
  ::syscall(SYS_get_robust_list, tid, &head.value, &size);
  return head;
}

}  // namespace

StackBase read_stack_base(const Memory& memory, trace::ThreadId thread) {
  const std::optional<Sleep> sleep = sleep_of(thread);
  const Address top = thread.tid == thread.pid ? main_stack_top(thread.pid) : thread_descriptor(thread.tid);
  if (!top) {
    if (!sleep) return {};
    return {sleep->stack_pointer, memory.words(sleep->stack_pointer, base_size / word_size)};
  }
  Address start = top - base_size;
  if (sleep && sleep->stack_pointer < top) start = std::max(start, sleep->stack_pointer);
  // A small stack ends at a guard page before the copy would.
  for (; start < top; start = start + page_size) {
    StackBase base{start, std::vector<Address>((top - start) / word_size)};
    if (memory.read(start, base.words.data(), base.words.size() * word_size)) return base;
  }
  return {};
}

}  // namespace loopscope::probes
