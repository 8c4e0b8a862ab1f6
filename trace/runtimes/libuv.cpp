#include <array>

#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

bool is_uv_run(const Frame& frame) { return frame.function == "uv_run"; }

constexpr std::array libuv_costs{
    KnownCost{"waiting for the pool", "uv__threadpool_cleanup",
              "The process is exiting, and waits for the jobs that its pool is running. End or shorten those "
              "first.",
              KnownCost::Reach::process},
    KnownCost{
        "fork", "uv_spawn",
        "Even an asynchronous spawn forks on the loop's thread, and that takes longer the more memory the "
        "process has. Start a small helper process early and have it start the commands, or start fewer.",
        KnownCost::Reach::process, false},
};

}  // namespace

const Vocabulary& libuv_vocabulary() {
  static constexpr Vocabulary words{
      .name = "libuv",
      .display_name = "libuv",
      .off_loop = "uv_queue_work",
      .slices = "run from an idle handle",
      .pool_size = "UV_THREADPOOL_SIZE",
      .runs_a_loop = is_uv_run,
      .known_costs = libuv_costs,
  };
  return words;
}

}  // namespace loopscope::trace
