#include "loopcore/recorder/watchdog.hpp"

#include <sys/socket.h>

#include "loopcore/internal/system.hpp"

namespace loopcore::recording {
namespace {

using trace::loopcore_abi::LoopStatus;

constexpr auto held_after = 2 * sample_interval;
/// Counting jobs by kind holds the pool's lock.
constexpr std::uint32_t max_jobs_to_count = 4096;

bool is_held(const LoopStatus& status, std::uint64_t now_ns) {
  const bool is_unneeded = status.phase == trace::Phase::outside && status.referenced == 0;
  return status.phase != trace::Phase::poll_wait && !is_unneeded &&
         time_between(status.last_poll_ns, now_ns) >= held_after;
}

trace::StackSample stack_sample(Location where, bool asleep, trace::Duration weight) {
  return {asleep ? trace::Activity::asleep : trace::Activity::native, weight,
          stack_at(where.function_name(), where.file_name(), where.line())};
}

void sample_stall(const journal::LoopView& loop, trace::Duration weight, Snapshot& snapshot) {
  const LoopStatus& status = loop.status;
  const auto add = [&](trace::Payload payload) {
    snapshot.observations.push_back({status.tid, std::move(payload)});
  };
  trace::StallSample sample{.asleep = is_asleep(status.tid),
                            .tick_mark = status.ticks_run,
                            .callback_mark = status.callbacks_run,
                            .ticks_queued = status.ticks_run,
                            .microtasks_run = status.microtasks_run,
                            .in_microtask = status.in_microtask};
  if (const auto cpu = cpu_times_of(status.tid)) sample.cpu_time = cpu->running;
  add(sample);
  if (auto blocked = sample.asleep ? blocking_call_of(status.tid) : std::nullopt) add(std::move(*blocked));
  if (loop.running) add(stack_sample(*loop.running, sample.asleep, weight));
}

/// Datagrams move by calls whose bytes /proc does not count.
bool is_datagram_socket(int fd) {
  int type = 0;
  socklen_t size = sizeof type;
  return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type != SOCK_STREAM;
}

void find_cause(const LoopStatus& before, const LoopStatus& now, trace::LoopAwake& awake) {
  if (now.idle_handles != 0) {
    awake.cause = "an active idle handle";
    return;
  }
  const bool is_one_descriptor = trace::is_always_ready(awake) && now.last_ready_fd == before.last_ready_fd;
  const bool is_unread = awake.io_bytes && trace::does_little_io(awake);
  if (!is_one_descriptor || !is_unread || is_datagram_socket(now.last_ready_fd)) return;
  if (const std::string name = describe_descriptor(now.last_ready_fd); !name.empty())
    trace::blame_ready_descriptor(awake, name);
}

}  // namespace

Snapshot Watchdog::take_snapshot() {
  // The time comes first: a loop that is then seen to be held was held at that time.
  Snapshot snapshot{detail::now_ns(), journal::loops()};
  const std::uint64_t last_ns = std::exchange(last_snapshot_ns_, snapshot.time_ns);
  const trace::Duration weight = last_ns != 0 ? time_between(last_ns, snapshot.time_ns) : sample_interval;
  std::map<std::uint64_t, Span> spans;
  for (const journal::LoopView& loop : snapshot.loops) {
    const auto known = spans_.find(loop.id);
    Span& span = spans[loop.id] = known != spans_.end() ? known->second : Span{};
    check_for_spin(loop, span, snapshot);
    if (is_held(loop.status, snapshot.time_ns)) {
      sample_stall(loop, weight, snapshot);
    } else if (span.follows_spin) {
      // A spin's callbacks are often too short to be caught running.
      if (const auto where = loop.running ? loop.running : loop.idle ? loop.idle : loop.immediate)
        snapshot.observations.push_back({loop.status.tid, stack_sample(*where, false, weight)});
    }
  }
  spans_ = std::move(spans);
  sample_pool(snapshot);
  return snapshot;
}

void Watchdog::check_for_spin(const journal::LoopView& loop, Span& span, Snapshot& snapshot) {
  const trace::Duration now(snapshot.time_ns);
  if (!span.rule.is_span_over(now)) return;
  const LoopStatus& status = loop.status;
  const LoopStatus before = std::exchange(span.status, status);
  auto awake = span.rule.end_span({now, status.iterations, status.ready}, [&]() -> trace::SpinRule::Usage {
    // A loop that is new, or has moved to another thread, has no whole span behind it.
    if (status.tid != before.tid) return {};
    return {cpu_times_of(status.tid), io_bytes_of(status.tid)};
  });
  // A stack costs the loop nothing here, so it is also taken for work in slices, which may saturate the loop.
  span.follows_spin = awake && trace::does_little_io(*awake);
  if (!awake) return;
  find_cause(before, status, *awake);
  snapshot.observations.push_back({status.tid, std::move(*awake)});
}

void Watchdog::sample_pool(Snapshot& snapshot) {
  const auto status = journal::pool();
  if (status.size == 0) return;
  trace::PoolSampled pool{status.size, status.busy, status.queued, status.slow_io_queued,
                          status.slow_io_running};
  if (status.queued != 0) pool.oldest_wait = time_between(status.oldest_submitted_ns, snapshot.time_ns);
  if (status.queued != 0 && status.queued <= max_jobs_to_count) {
    journal::PoolJobs jobs = journal::pool_jobs();
    pool.waiting = std::move(jobs.waiting);
    pool.running = std::move(jobs.running);
  }
  if (pool != pool_) snapshot.observations.push_back({0, pool_ = std::move(pool)});
}

}  // namespace loopcore::recording
