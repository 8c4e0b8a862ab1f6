#include "probes/runtimes/python/poll_counter.hpp"

namespace loopscope::probes::python {

using namespace std::chrono_literals;

/// What was found before is kept if it fails, as it does within a greenlet, whose frames lead nowhere.
void PollCounter::find_iteration_frame() {
  const Interpreter& interpreter = thread_.interpreter();
  const auto frame = interpreter.find_frame(interpreter.snapshot_of(thread_.state()), runs_iteration);
  if (!frame || (frame->address == iteration_.address && frame->code == iteration_.code && end_time_)) return;
  iteration_ = *frame;
  end_time_ = interpreter.codes().place_of_local(objects_, iteration_, "end_time");
  ntodo_ = interpreter.codes().place_of_local(objects_, iteration_, "ntodo");
}

/// Null before this iteration has set it.
Address PollCounter::local(Address place) const {
  const Address code = Address{iteration_.address} + thread_.interpreter().layout().frame.code;
  return place && reference_at(objects_.memory(), code).value == iteration_.code
             ? reference_at(objects_.memory(), place)
             : Address{};
}

std::uint64_t PollCounter::count_polls(Address loop, Address ready, Instant now) {
  if (!end_time_) find_iteration_frame();
  // _run_once reads the clock just after each poll, to tell which timers are due.
  const auto polled = objects_.real(local(end_time_));
  const std::uint64_t callbacks = read_deque(objects_, ready).value_or(DequeReading{}).taken;
  const std::uint64_t callbacks_run = callbacks - std::min(callbacks, std::exchange(callbacks_, callbacks));
  // A loop that is always caught around its poll has still run callbacks since it was last there.
  const std::uint64_t mark = polled ? std::bit_cast<std::uint64_t>(*polled) : callbacks;
  const auto before = std::exchange(poll_mark_, mark);
  if (before == mark) {
    // The loop may have been run anew, from another depth of the stack.
    if (!counters_.waiting_since) find_iteration_frame();
    return 0;
  }
  last_ran_ = now;
  if (before) {
    callbacks_per_poll_ =
        std::max<std::uint64_t>(objects_.count(local(ntodo_)).value_or(callbacks_per_poll_), 1);
    return std::max<std::uint64_t>(callbacks_run / callbacks_per_poll_, 1);
  }
  // A subclass may have a clock of its own.
  constexpr double latest_seconds = 1e9;
  if (polled && *polled > 0 && *polled < latest_seconds &&
      objects_.type_name(loop) == "_UnixSelectorEventLoop") {
    last_ran_ = std::min(
        now, untrusted_instant(thread_.interpreter().process(), static_cast<std::uint64_t>(*polled * 1e9)));
  }
  return 0;
}

/// It matters only for telling a spin from quick I/O. A loop that I/O keeps awake often has more of it
/// waiting.
void PollCounter::count_ready(int epoll_fd, std::uint64_t polls, trace::Duration span, Instant now) {
  if (polls == 0 || span / polls > 2 * trace::max_cpu_per_poll) return;
  const auto has_had_io = [&] { return now - last_readable_ < 2 * trace::SpinRule::span; };
  if (!has_had_io() && thread_.interpreter().process().descriptors().is_readable(epoll_fd).value_or(true))
    last_readable_ = now;
  // Not all of them, which would say that one descriptor is always ready.
  if (has_had_io()) counters_.ready += polls / 2;
}

/// The scheduler says how long the thread has slept, and the readings say where.
void PollCounter::count_waits(int epoll_fd, bool has_polled, trace::Duration span, Instant now) {
  Process& process = thread_.interpreter().process();
  const CpuTimes times = process.cpu_times_of(tid_).value_or(CpuTimes{});
  const trace::Duration runnable = times.running + times.waiting;
  // It adds up a running thread's time only at its tick, so one reading has too little, and the next too
  // much.
  const trace::Duration slept = span - (runnable - std::exchange(runnable_, runnable)) - overcounted_;
  overcounted_ = std::clamp<trace::Duration>(-slept, 0ms, 20ms);

  const auto sleep = process.sleep_of(tid_);
  const bool is_waiting = sleep && (sleep->syscall == Sleep::unknown_syscall ? end_time_ && !local(end_time_)
                                                                             : sleep->epoll_fd() == epoll_fd);
  const bool was_waiting = counters_.waiting_since.has_value();
  if (is_waiting || (sleep && sleep->syscall >= 0)) sleeps_in_poll_ = is_waiting;
  counters_.waiting_since = is_waiting ? std::optional(now) : std::nullopt;
  if (!has_polled && !is_waiting && !was_waiting) return;
  // A loop that rests in its poll is read again within this time of leaving it.
  const trace::Duration elsewhere = sleeps_in_poll_ ? 0ms : was_waiting ? 10ms : span;
  counters_.waited += std::max<trace::Duration>(slept - elsewhere, 0ms);
}

void PollCounter::update(Address loop, Address ready, LoopReading& reading) {
  const Instant now = Clock::now();
  const trace::Duration span = now - std::exchange(last_update_, now).value_or(now);
  const std::uint64_t polls = count_polls(loop, ready, now);
  counters_.polls += polls;
  if (thread_.interpreter().process().is_live()) {
    count_ready(reading.epoll_fd, polls, span, now);
    count_waits(reading.epoll_fd, polls != 0, span, now);
  }
  if (span == 0ns) overcounted_ = {};
  reading.last_ran = last_ran_;
  reading.counters = counters_;
}

void PollCounter::pause(LoopReading& reading) {
  last_update_.reset();
  counters_.waiting_since.reset();
  reading.last_ran = last_ran_;
  reading.counters = counters_;
}

}  // namespace loopscope::probes::python
