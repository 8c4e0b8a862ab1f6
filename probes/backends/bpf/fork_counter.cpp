#include "probes/backends/bpf/fork_counter.hpp"

#include <linux/perf_event.h>
#include <sys/mman.h>

#include <atomic>

#include "probes/backends/bpf/links.hpp"

namespace loopscope::probes::bpf {
namespace {

/// PERF_RECORD_FORK and PERF_RECORD_EXIT, which are all that the ring gets.
struct TaskRecord {
  perf_event_header header;
  std::uint32_t pid, parent_pid, tid, parent_tid;
  std::uint64_t time;
};

/// The smallest ring. Mapped for reading only, it overwrites its oldest records.
struct TaskRing {
  alignas(page_size) perf_event_mmap_page header;
  alignas(page_size) std::array<TaskRecord, page_size / sizeof(TaskRecord)> records;
};

class PerfForkCounter final : public ForkCounter {
 public:
  explicit PerfForkCounter(TaskRing* ring) : ring_(ring) {}
  ~PerfForkCounter() override { ::munmap(ring_, sizeof *ring_); }
  PerfForkCounter(const PerfForkCounter&) = delete;
  PerfForkCounter& operator=(const PerfForkCounter&) = delete;

  std::uint64_t take() override {
    const std::uint64_t end = std::atomic_ref(ring_->header.data_head).load() / sizeof(TaskRecord);
    const std::uint64_t fresh =
        std::min<std::uint64_t>(end - std::exchange(seen_, end), ring_->records.size());
    std::uint64_t forks = 0;
    for (std::uint64_t index = end - fresh; index < end; ++index) {
      const TaskRecord& task = ring_->records[index % ring_->records.size()];
      if (task.header.type == PERF_RECORD_FORK && task.pid != task.parent_pid) ++forks;
    }
    return forks;
  }

 private:
  TaskRing* ring_;
  std::uint64_t seen_ = 0;
};

}  // namespace

std::unique_ptr<ForkCounter> open_fork_counter(pid_t tid) {
  perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
  attributes.task = 1;
  // The mapping keeps the event alive.
  const Descriptor event = open_perf_event(attributes, tid);
  void* ring = ::mmap(nullptr, sizeof(TaskRing), PROT_READ, MAP_SHARED, event.get(), 0);
  if (ring == MAP_FAILED) return std::make_unique<ForkCounter>();
  return std::make_unique<PerfForkCounter>(static_cast<TaskRing*>(ring));
}

}  // namespace loopscope::probes::bpf
