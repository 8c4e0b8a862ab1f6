#include "probes/runtimes/python/selector_loop.hpp"

namespace loopscope::probes::python {

std::optional<int> epoll_fd_of(const Objects& objects, Address loop) {
  const Address poller = objects.attribute(loop, {"_selector", "_selector"});
  return objects.is(poller, "select.epoll") ? objects.memory().get<int>(poller + offset::content)
                                            : std::nullopt;
}

SelectorLoop::SelectorLoop(NativeRuntime& runtime, const Interpreter& interpreter, pid_t tid, Address state,
                           Address loop)
    : NativeLoop(runtime, tid),
      thread_(interpreter, runtime.native_frames(), state),
      objects_(interpreter.objects()),
      polls_(thread_, tid),
      loop_(loop) {}

std::optional<LoopReading> SelectorLoop::read() {
  // Each asyncio.run makes a loop and runs it three times, and a test suite may make thousands in a row.
  constexpr std::chrono::milliseconds patience_for_next_loop(200);
  const Address running = thread_.running_loop();
  const auto epoll_fd = epoll_fd_of(objects_, running);
  is_running_ = epoll_fd.has_value();
  if (!is_running_ && (running || Clock::now() - last_running_ > patience_for_next_loop)) return std::nullopt;
  epoll_fd_ = epoll_fd.value_or(epoll_fd_);
  // Between two runs, the program has chosen to do something else.
  LoopReading reading{.epoll_fd = epoll_fd_, .has_work = is_running_, .is_wait_estimated = true};
  if (!is_running_) {
    polls_.pause(reading);
    return reading;
  }
  loop_ = running;
  ready_ = objects_.attribute(loop_, "_ready");
  last_running_ = Clock::now();
  polls_.update(loop_, ready_, reading);
  return reading;
}

LoopPlace SelectorLoop::place() { return is_running_ ? LoopPlace{} : LoopPlace{trace::Phase::outside}; }

QueueDepths SelectorLoop::depths() {
  QueueDepths depths;
  if (!is_running_) return depths;
  thread_.add_depths(ready_, depths);
  // A cancelled timer stays in the heap for a while.
  const Address timers = objects_.attribute(loop_, "_scheduled");
  const auto cancelled = objects_.count(objects_.attribute(loop_, "_timer_cancelled_count"));
  if (cancelled && objects_.is(timers, "list")) {
    const std::uint64_t all = objects_.field(timers, offset::length).value;
    depths[QUEUE_TIMERS] = all - std::min(all, *cancelled);
  }
  return depths;
}

void SelectorLoop::read_progress(trace::StallSample& sample, bool /*is_new_stall*/) {
  if (const auto callbacks = read_deque(objects_, ready_)) sample.callback_mark = callbacks->taken;
}

loop_addresses SelectorLoop::addresses() {
  loop_addresses addresses{};
  thread_.add_addresses(addresses);
  return addresses;
}

}  // namespace loopscope::probes::python
