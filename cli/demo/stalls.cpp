// Four ways to keep a loop from getting back to its poll.
#include <fmt/core.h>
#include <unistd.h>

#include <thread>

#include "cli/demo/common.hpp"
#include "cli/demo/scenarios.hpp"
#include "exporters/text/words.hpp"
#include "loopcore/loopcore.hpp"

namespace loopscope::demo {
namespace {

using loopcore::Loop;

constexpr auto fault_begins = 100ms;
constexpr auto fault_lasts = 1s;

/// Runs the loop with a timer that has done nothing wrong, and tells how it fared.
std::string run_with_bystander(Loop& loop) {
  constexpr auto period = 10ms;
  auto last_ran = Clock::now();
  Clock::duration longest_gap{};
  const loopcore::Handle timer = loop.set_interval(period, [&] {
    const auto now = Clock::now();
    longest_gap = std::max(longest_gap, now - std::exchange(last_ran, now));
  });
  loop.set_timeout(fault_begins + fault_lasts + 100ms, [&] { loop.stop(); });
  loop.run();
  return fmt::format("A timer that should run every {} ms had to wait {}.\n", period.count(),
                     exporters::duration_text(longest_gap));
}

// It looks as if it yields after each job, but every tick runs before the loop may move on.
void drain_jobs(Loop& loop, Clock::time_point until) {
  compute_for(20us);
  if (Clock::now() < until) loop.next_tick([&loop, until] { drain_jobs(loop, until); });
}

loopcore::Promise<bool> is_ready(Clock::time_point when) {
  compute_for(20us);
  co_return Clock::now() >= when;
}

// The promise has always settled, so the coroutine goes on in a microtask and the loop never gets a turn.
loopcore::Promise<> wait_until_ready(Clock::time_point when) {
  for (bool ready = false; !ready;) {
    ready = co_await is_ready(when);
  }
}

void schedule_report(Loop& loop) {
  loop.set_timeout(fault_begins, [] { compute_for(fault_lasts); });
}

// A Watcher or a Stream would leave the waiting to the loop.
void fetch_reply(Loop& loop, int socket) {
  loop.set_timeout(fault_begins, [socket] {
    char byte = '?';
    if (::write(socket, &byte, 1) != 1 || ::read(socket, &byte, 1) != 1)
      throw std::system_error(errno, std::system_category(), "cannot reach the demo's peer");
  });
}

void answer_slowly(int socket) {
  char byte = 0;
  if (::recv(socket, &byte, 1, 0) != 1) return;
  std::this_thread::sleep_for(fault_lasts);
  ::send(socket, &byte, 1, MSG_NOSIGNAL);
}

}  // namespace

std::string nexttick_starvation() {
  Loop loop;
  loop.set_timeout(fault_begins, [&] { drain_jobs(loop, Clock::now() + fault_lasts); });
  return run_with_bystander(loop);
}

std::string microtask_starvation() {
  Loop loop;
  loop.set_timeout(fault_begins, [] { wait_until_ready(Clock::now() + fault_lasts); });
  return run_with_bystander(loop);
}

std::string long_callback() {
  Loop loop;
  schedule_report(loop);
  return run_with_bystander(loop);
}

std::string blocking_io() {
  Loop loop;
  const Connection connection = make_connection();
  const std::jthread peer(answer_slowly, connection.far.get());
  fetch_reply(loop, connection.near.get());
  return run_with_bystander(loop);
}

}  // namespace loopscope::demo
