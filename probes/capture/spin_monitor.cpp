#include "probes/capture/spin_monitor.hpp"

namespace loopscope::probes {
namespace {

using namespace std::chrono_literals;

constexpr auto spin_span = 100ms;
constexpr auto max_cpu_per_poll = 100us;
constexpr std::uint64_t min_polls_per_span = 100;

/// Whether `part` is at least nine tenths of `whole`.
template <typename T>
bool is_nearly_all(T part, T whole) {
  return part >= whole - whole / 10;
}

}  // namespace

void SpinMonitor::look(LoopReader& reader, const PollCounters& counters, Instant now) {
  // A handle can be out of sight while its phase runs, so every reading is a chance to see it.
  if (mark_.cpu && handle_.empty()) handle_ = reader.wakeful_handle();
  if (now - mark_.at < spin_span) return;
  const Mark before = std::exchange(mark_, {now, counters.polls, counters.ready});
  const std::string handle = std::exchange(handle_, {});
  const auto seen_ready = std::exchange(seen_ready_, {});
  const auto poll_watch = std::exchange(poll_watch_, {});
  is_suspicious_ = false;
  if (counters.polls < before.polls + min_polls_per_span) return;
  mark_.cpu = cpu_times_of(thread_);
  if (const auto io = io_counts_of(thread_)) mark_.io_bytes = io->bytes;
  if (!before.cpu || !mark_.cpu) return;

  trace::LoopAwake awake{now - before.at, mark_.cpu->running - before.cpu->running,
                         counters.polls - before.polls,
                         counters.ready - std::min(counters.ready, before.ready)};
  // The kernel adds these up only at its tick, and leaves out what the hypervisor takes.
  const trace::Duration runnable = awake.cpu_time + (mark_.cpu->waiting - before.cpu->waiting);
  if (runnable < awake.span * 2 / 3) return;
  if (mark_.io_bytes && before.io_bytes) awake.io_bytes = *mark_.io_bytes - *before.io_bytes;
  awake.cause = handle;
  is_suspicious_ =
      awake.io_bytes.value_or(0) < awake.polls && awake.cpu_time / awake.polls < max_cpu_per_poll;
  // Without eBPF, a loop that has no counters shows what is ready only in snapshots.
  const bool is_always_ready =
      counters.ready == 0 ? seen_ready.has_value() : is_nearly_all(*awake.ready, awake.polls);
  if (is_suspicious_ && handle.empty() && is_always_ready)
    blame_descriptor(counters.last_ready_fd ? counters.last_ready_fd : seen_ready, awake);
  session_.events.add(now, thread_, std::move(awake));
}

void SpinMonitor::blame_descriptor(std::optional<int> fd, trace::LoopAwake& awake) {
  if (!fd && session_.kernel) {
    // libuv does not keep it, but the tracepoints see it.
    poll_watch_ = session_.kernel->watch_polls();
    if (const auto state = session_.kernel->state_of(thread_.tid); state && state->ready > 0)
      fd = state->last_ready_fd;
  }
  if (!fd || std::exchange(ready_fd_, fd) != fd) return;
  const std::string name = descriptors_.describe(*fd);
  // Datagrams move by recvmsg and sendmsg, whose bytes are not counted.
  if (name.empty() || name.starts_with("UDP")) return;
  awake.cause = name + ", which is always ready";
  awake.cause_is_ready = true;
}

}  // namespace loopscope::probes
