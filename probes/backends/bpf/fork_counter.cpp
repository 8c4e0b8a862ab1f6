#include "probes/backends/bpf/fork_counter.hpp"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <span>

#include "probes/backends/bpf/links.hpp"

namespace loopscope::probes::bpf {
namespace {

/// PERF_RECORD_FORK and PERF_RECORD_EXIT, which are all that the ring gets.
struct TaskRecord {
  perf_event_header header;
  std::uint32_t pid, parent_pid, tid, parent_tid;
  std::uint64_t time;
};

/// The smallest ring has a page for its header, and one for its records.
std::size_t ring_page() { return static_cast<std::size_t>(::getpagesize()); }

/// Mapped for reading only, the ring overwrites its oldest records.
class PerfForkCounter final : public ForkCounter {
 public:
  explicit PerfForkCounter(void* ring)
      : header_(static_cast<perf_event_mmap_page*>(ring)),
        records_(static_cast<const TaskRecord*>(ring) + ring_page() / sizeof(TaskRecord),
                 ring_page() / sizeof(TaskRecord)) {}
  ~PerfForkCounter() override { ::munmap(header_, 2 * ring_page()); }
  PerfForkCounter(const PerfForkCounter&) = delete;
  PerfForkCounter& operator=(const PerfForkCounter&) = delete;

  std::uint64_t take() override {
    const std::uint64_t end = std::atomic_ref(header_->data_head).load() / sizeof(TaskRecord);
    const std::uint64_t fresh = std::min<std::uint64_t>(end - std::exchange(seen_, end), records_.size());
    std::uint64_t forks = 0;
    for (std::uint64_t index = end - fresh; index < end; ++index) {
      const TaskRecord& task = records_[index % records_.size()];
      if (task.header.type == PERF_RECORD_FORK && task.pid != task.parent_pid) ++forks;
    }
    return forks;
  }

 private:
  perf_event_mmap_page* header_;
  std::span<const TaskRecord> records_;
  std::uint64_t seen_ = 0;
};

}  // namespace

std::unique_ptr<ForkCounter> open_fork_counter(pid_t tid) {
  perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
  attributes.task = 1;
  // The mapping keeps the event alive.
  const Descriptor event = open_perf_event(attributes, tid);
  void* ring = ::mmap(nullptr, 2 * ring_page(), PROT_READ, MAP_SHARED, event.get(), 0);
  if (ring == MAP_FAILED) return std::make_unique<ForkCounter>();
  return std::make_unique<PerfForkCounter>(ring);
}

}  // namespace loopscope::probes::bpf
