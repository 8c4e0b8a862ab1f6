#include "trace/analysis/wording/stack_queries.hpp"
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

bool is_uv_run(const Frame& frame) { return frame.function == "uv_run"; }

bool waits_for_pool_at_exit(const Frame& frame) { return frame.function == "uv__threadpool_cleanup"; }

std::string libuv_advice(const Finding& finding) {
  if (finding.kind != FindingKind::blocking_call || !is_mostly_within(finding, waits_for_pool_at_exit))
    return "";
  return "The process is exiting, and waits for the jobs that its pool is running. End or shorten those "
         "first.";
}

}  // namespace

const Vocabulary& libuv_vocabulary() {
  static constexpr Vocabulary words{
      .name = "libuv",
      .display_name = "libuv",
      .off_loop = "uv_queue_work",
      .slices = "run from an idle handle",
      .pool_size = "UV_THREADPOOL_SIZE",
      .runs_a_loop = is_uv_run,
      .advice_from_stacks = libuv_advice,
  };
  return words;
}

}  // namespace loopscope::trace
