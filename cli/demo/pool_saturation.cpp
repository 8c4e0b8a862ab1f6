// The loop is idle, and yet a quick file operation takes most of a second.
#include <fmt/core.h>

#include <thread>

#include "cli/demo/common.hpp"
#include "cli/demo/scenarios.hpp"
#include "exporters/text/words.hpp"
#include "loopcore/loopcore.hpp"

namespace loopscope::demo {
namespace {

using loopcore::Loop;

void query_database() { std::this_thread::sleep_for(300ms); }

// Nothing limits how many are under way, so they take every thread and fill the queue.
void send_queries(Loop& loop, std::uint32_t count) {
  for (std::uint32_t sent = 0; sent < count; ++sent)
    loopcore::queue_work(loop, "db.query", query_database, {});
}

loopcore::Promise<Clock::duration> time_a_stat(Loop& loop) {
  const auto began = Clock::now();
  const loopcore::Resolver<loopcore::fs::Status> done;
  loopcore::fs::stat(loop, "/", done);
  co_await done.promise();
  co_return Clock::now() - began;
}

loopcore::Promise<> compare_stats(Loop& loop, std::string& outcome) {
  const auto alone = co_await time_a_stat(loop);
  co_await loopcore::delay(loop, 100ms);
  send_queries(loop, 3 * loopcore::pool_stats().size);
  const auto queued = co_await time_a_stat(loop);
  outcome = fmt::format("A stat took {} on a free pool, and {} behind the queries.\n",
                        exporters::duration_text(alone), exporters::duration_text(queued));
}

}  // namespace

std::string pool_saturation() {
  Loop loop;
  std::string outcome;
  compare_stats(loop, outcome);
  loop.run();
  return outcome;
}

}  // namespace loopscope::demo
