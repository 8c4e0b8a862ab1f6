#include "probes/process/thread_stack.hpp"

#include <algorithm>

namespace loopscope::probes {
namespace {

constexpr std::uint64_t base_size = 64 * 1024;

}  // namespace

Address StackBase::find_return_into(Address function, std::uint64_t size) const {
  for (std::size_t index = words.size(); index-- > 0;) {
    const Address code{cpu_code_address(words[index].value)};
    if (code > function && code - function < size) return address_of(index);
  }
  return {};
}

StackBase read_stack_base(Process& process, pid_t tid) {
  const Memory& memory = process.memory();
  const std::optional<Sleep> sleep = process.sleep_of(tid);
  const Address top = process.stack_top(tid);
  if (!top) {
    if (!sleep || !sleep->stack_pointer) return {};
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
