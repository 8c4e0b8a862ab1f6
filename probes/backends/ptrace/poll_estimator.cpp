#include "probes/backends/ptrace/poll_estimator.hpp"

#include <sched.h>

#include "probes/process/losses.hpp"

namespace loopscope::probes::ptrace {
namespace {

/// On the thread's own CPU we would only ever see it stand still, and a busy machine tends to put us there.
void leave_cpu_of(trace::ThreadId thread) {
  const int own = ::sched_getcpu();
  cpu_set_t allowed;
  if (cpu_of(thread) != own || ::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(own, &others);
  if (::sched_setaffinity(0, sizeof others, &others) == 0) ::sched_setaffinity(0, sizeof allowed, &allowed);
}

/// Reads the phase over and over for a moment, and scales that up. It misses polls, and never adds any.
std::uint64_t estimate_polls(LoopReader& reader, trace::Duration span) {
  constexpr std::chrono::microseconds moment(100);
  std::uint64_t polls = 0;
  bool was_polling = true;
  for (const Instant end = Clock::now() + moment; Clock::now() < end;) {
    const bool is_polling = reader.place().phase == trace::Phase::poll;
    if (!std::exchange(was_polling, is_polling) && is_polling) ++polls;
  }
  return polls * static_cast<std::uint64_t>(span / moment);
}

}  // namespace

PollCounters PollEstimator::update(trace::ThreadId thread, LoopReader& reader, const LoopReading& reading,
                                   Instant now) {
  const trace::Duration span = now - std::exchange(last_update_, now).value_or(now);
  const CpuTimes times = cpu_times_of(thread).value_or(CpuTimes{});
  const trace::Duration runnable =
      times.running + times.waiting - std::exchange(runnable_, times.running + times.waiting);
  const auto sleep = sleep_of(thread);
  bool is_waiting = sleep && sleep->epoll_fd() == reading.epoll_fd;
  if (sleep && sleep->syscall == Sleep::unknown_syscall &&
      reader.place().phase.value_or(trace::Phase::poll) == trace::Phase::poll) {
    is_waiting = true;
    count_loss(
        trace::Loss::readings,
        "the kernel shows no thread's syscall, and this loop keeps no counters, so its wait for events "
        "looks like a blocking call in an I/O callback. Use libuv 1.45 or later.");
  }

  // libuv sets its clock at each poll. A callback may set it too, so the count is better where there is one.
  std::uint64_t polls = std::exchange(last_ran_, reading.last_ran) != reading.last_ran ? 1 : 0;
  if (reading.iterations) {
    polls =
        *reading.iterations - std::min(*reading.iterations, std::exchange(iterations_, *reading.iterations));
  } else if (polls != 0 && !is_waiting) {
    leave_cpu_of(thread);
    polls += estimate_polls(reader, span);
  }
  counters_.polls += polls;
  if (polls != 0 || is_waiting || counters_.waiting_since)
    counters_.waited += span - std::clamp(runnable, {}, span);
  counters_.waiting_since = is_waiting ? std::optional(now) : std::nullopt;
  return counters_;
}

}  // namespace loopscope::probes::ptrace
