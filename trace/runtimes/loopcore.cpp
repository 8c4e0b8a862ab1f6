#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

bool is_in_loopcore(const Frame& frame) { return frame.function.starts_with("loopcore::"); }

}  // namespace

const Vocabulary& loopcore_vocabulary() {
  static constexpr Vocabulary words{
      .name = "loopcore",
      .tick_queue = "nextTick",
      .off_loop = "the thread pool",
      .slices = "with an immediate between them",
      .next_iteration = "an immediate in place of a tick",
      .pool_size = "UV_THREADPOOL_SIZE",
      .runs_a_loop = is_in_loopcore,
  };
  return words;
}

}  // namespace loopscope::trace
