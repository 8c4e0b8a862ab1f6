#include "probes/runtimes/node/collector.hpp"

#include "probes/process/thread_stack.hpp"

namespace loopscope::probes::node {
namespace {

std::vector<pid_t> platform_threads(Process& process, const Build& build) {
  std::vector<pid_t> threads = process.threads();
  std::erase_if(threads, [&](pid_t tid) {
    return !read_stack_base(process, tid).find_return_into(build.platform_worker, build.platform_worker_size);
  });
  return threads;
}

}  // namespace

void Collector::read(Process& process, const Build& build, Address isolate, trace::StallSample& sample) {
  if (!helpers_) helpers_ = platform_threads(process, build);
  for (const pid_t tid : *helpers_) {
    if (const auto times = process.cpu_times_of(tid))
      sample.collector_cpu_time =
          sample.collector_cpu_time.value_or(trace::Duration::zero()) + times->running;
  }
  if (const auto heap = build.binary.heap_size.read(process.memory(), isolate)) {
    sample.heap_bytes = heap->alive;
    sample.heap_limit = heap->limit;
  }
}

}  // namespace loopscope::probes::node
