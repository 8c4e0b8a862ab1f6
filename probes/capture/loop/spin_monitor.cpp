#include "probes/capture/loop/spin_monitor.hpp"

namespace loopscope::probes {

trace::SpinRule::Usage SpinMonitor::read_usage() const {
  const auto cpu = context_.process.cpu_times_of(context_.thread.tid);
  const auto io = context_.process.io_counts_of(context_.thread.tid);
  return {cpu, io ? std::optional(io->bytes) : std::nullopt};
}

void SpinMonitor::update(Instant now) {
  // A handle can be out of sight while its phase runs, so every reading is a chance to see it.
  if (rule_.is_measuring() && handle_.empty()) handle_ = context_.reader().what_keeps_it_awake();
  if (!rule_.is_span_over(now.time_since_epoch())) return;
  const PollCounters& counters = context_.counters;
  const std::string handle = std::exchange(handle_, {});
  const auto seen_ready = std::exchange(seen_ready_, {});
  auto awake =
      rule_.end_span({now.time_since_epoch(), counters.polls, counters.ready}, [&] { return read_usage(); });
  is_suspicious_ = awake && trace::looks_like_spin(*awake);

  // A loop whose polls are only estimated shows what is ready only in snapshots.
  const bool blames_descriptor =
      awake && is_suspicious_ && handle.empty() &&
      (counters.ready == 0 ? seen_ready.has_value() : trace::is_always_ready(*awake));
  const std::optional<int> fd = counters.last_ready_fd ? counters.last_ready_fd : seen_ready;
  context_.channel->track_ready_descriptors(blames_descriptor && !fd);
  if (!awake) return;
  awake->cause = handle;
  if (blames_descriptor) blame_descriptor(fd ? fd : context_.channel->ready_descriptor(), *awake);
  context_.emit(now, std::move(*awake));
}

void SpinMonitor::blame_descriptor(std::optional<int> fd, trace::LoopAwake& awake) {
  if (!fd || std::exchange(ready_fd_, fd) != fd) return;
  const std::string name = context_.process.descriptors().describe(*fd);
  // Datagrams move by recvmsg and sendmsg, whose bytes are not counted.
  if (!name.empty() && !name.starts_with("UDP")) trace::blame_ready_descriptor(awake, name);
}

}  // namespace loopscope::probes
