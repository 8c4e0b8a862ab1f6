#include "probes/runtimes/libuv/running_jobs.hpp"

#include <algorithm>

#include "probes/arch/convention.hpp"
#include "probes/runtimes/libuv/job_facts.h"

namespace loopscope::probes::libuv {
namespace {

/// How far below the frame the job's functions have saved the register that holds it.
constexpr std::size_t stack_words = 96;
/// Where a call pushes nothing, a function saves registers above its return address.
std::uint64_t reach_above_frame() { return call_convention.pushed == 0 ? 12 * word_size : 0; }
/// Such a word points to the item, or to the request or the object around it.
constexpr std::size_t request_words = (ITEM_IN_FS + ITEM_QUEUE_NODE) / word_size + 8;

/// A thread links the item that it takes to itself, and clears its work function when that has returned.
Address running_item_near(const Memory& memory, Address word) {
  const Address from = word - ITEM_QUEUE_NODE;
  const std::vector<Address> words = memory.words(from, request_words);
  constexpr std::size_t node = ITEM_QUEUE_NODE / word_size;
  for (std::size_t index = 0; index + node + 1 < words.size(); ++index) {
    const Address item = from + index * word_size;
    const Address link = item + ITEM_QUEUE_NODE;
    if (words[index + node] == link && words[index + node + 1] == link && words[index] && words[index + 1]) {
      job_facts facts{};
      read_job_facts(&memory, item.value, words[index + ITEM_LOOP / word_size].value, &facts);
      if (facts.request_type != REQUEST_NONE) return item;
    }
  }
  return {};
}

}  // namespace

void RunningJobs::find_threads() {
  const Internals::Item& worker = library_.internals().worker;
  const Address start = library_.locate(worker);
  const std::vector<pid_t> threads = library_.process().threads();
  std::erase_if(frames_,
                [&](const auto& entry) { return !std::ranges::binary_search(threads, entry.first); });
  for (const pid_t tid : threads) {
    if (!worker || frames_[tid]) continue;
    frames_[tid] = read_stack_base(library_.process(), tid).find_return_into(start, worker->size);
  }
}

std::optional<CpuTimes> RunningJobs::cpu_times() const {
  std::optional<CpuTimes> sum;
  for (const auto& [tid, frame] : frames_) {
    if (const auto times = frame ? library_.process().cpu_times_of(tid) : std::nullopt) {
      const CpuTimes before = sum.value_or(CpuTimes{});
      sum = CpuTimes{before.running + times->running, before.waiting + times->waiting};
    }
  }
  return sum;
}

std::optional<trace::Blocked> RunningJobs::common_sleep() const {
  const auto threads = std::ranges::count_if(frames_, [](const auto& entry) { return bool(entry.second); });
  std::map<long, int> sleepers;
  for (const auto& [tid, frame] : frames_) {
    const auto sleep = frame ? library_.process().sleep_of(tid) : std::nullopt;
    if (sleep && sleep->syscall >= 0 && 2 * ++sleepers[sleep->syscall] > threads)
      return describe_sleep(library_.process(), *sleep);
  }
  return std::nullopt;
}

std::set<Address> RunningJobs::find(std::uint32_t pool_size) {
  if (std::ranges::count_if(frames_, [](const auto& entry) { return bool(entry.second); }) < pool_size)
    find_threads();
  const CachedMemory memory(library_.memory());
  std::set<Address> items;
  for (const auto& [tid, frame] : frames_) {
    if (!frame) continue;
    const std::vector<Address> words =
        memory.words(frame - stack_words * word_size, stack_words + reach_above_frame() / word_size);
    for (auto word = words.rbegin(); word != words.rend(); ++word) {
      const Address item = may_be_pointer(*word) ? running_item_near(memory, *word) : Address{};
      if (item && items.insert(item).second) break;
    }
  }
  return items;
}

}  // namespace loopscope::probes::libuv
