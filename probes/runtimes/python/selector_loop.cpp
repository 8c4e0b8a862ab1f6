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
      loop_(loop) {}

/// What was found before is kept if it fails, as it does within a greenlet, whose frames lead nowhere.
void SelectorLoop::find_iteration_frame() {
  const Interpreter& interpreter = thread_.interpreter();
  const auto frame = interpreter.find_frame(interpreter.snapshot_of(thread_.state()), "_run_once");
  if (!frame || (frame->address == iteration_.address && frame->code == iteration_.code && end_time_)) return;
  iteration_ = *frame;
  end_time_ = interpreter.codes().place_of_local(objects_, iteration_, "end_time");
}

/// _run_once reads the clock just after each poll, to tell which timers are due. Empty before that.
std::optional<double> SelectorLoop::time_of_last_poll() const {
  const Address code = Address{iteration_.address} + thread_.interpreter().layout().frame.code;
  if (!end_time_ || reference_at(objects_.memory(), code).value != iteration_.code) return std::nullopt;
  return objects_.real(reference_at(objects_.memory(), end_time_));
}

/// Without eBPF, this is all that tells a busy loop from one that is stuck.
void SelectorLoop::follow_polls() {
  if (!end_time_) find_iteration_frame();
  const auto polled = time_of_last_poll();
  // A loop that is always caught around its poll has still run callbacks since it was last there.
  const std::uint64_t mark = polled ? std::bit_cast<std::uint64_t>(*polled)
                                    : read_deque(objects_, ready_).value_or(DequeReading{}).taken;
  const auto before = std::exchange(poll_mark_, mark);
  // The loop may have been run anew, from another depth of the stack.
  if (before == mark) return find_iteration_frame();
  last_ran_ = Clock::now();
  // A subclass may have a clock of its own.
  constexpr double latest_seconds = 1e9;
  if (before || !polled || !(*polled > 0 && *polled < latest_seconds) ||
      objects_.type_name(loop_) != "_UnixSelectorEventLoop")
    return;
  last_ran_ =
      std::min(last_ran_, untrusted_instant(runtime().process(), static_cast<std::uint64_t>(*polled * 1e9)));
}

std::optional<LoopReading> SelectorLoop::read() {
  // Each asyncio.run makes a loop, as does each test of a suite. A new search would miss much of those.
  constexpr std::chrono::seconds patience_for_next_loop(2);
  const Address running = thread_.running_loop();
  const auto epoll_fd = epoll_fd_of(objects_, running);
  is_running_ = epoll_fd.has_value();
  if (epoll_fd) {
    loop_ = running;
    epoll_fd_ = *epoll_fd;
    ready_ = objects_.attribute(loop_, "_ready");
    last_running_ = Clock::now();
    follow_polls();
  } else if (running || Clock::now() - last_running_ > patience_for_next_loop) {
    return std::nullopt;
  }
  // Between two runs, the program has chosen to do something else.
  return LoopReading{.epoll_fd = epoll_fd_, .has_work = is_running_, .last_ran = last_ran_};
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
