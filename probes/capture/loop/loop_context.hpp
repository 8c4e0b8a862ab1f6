#pragma once

#include "probes/capture/session.hpp"

namespace loopscope::probes {

/// What the parts that follow one loop share: the ways to it, and what is known of it now.
struct LoopContext {
  Session& session;
  Process& process;
  trace::ThreadId thread;
  SharedLoop loop;
  std::unique_ptr<LoopChannel> channel;
  Timing timing = Timing::sampled;
  Instant found_at;  ///< its records count from here

  std::optional<trace::Phase> phase;
  bool is_parked = false;  ///< so it is waiting, whatever its phase
  Instant last_polled;
  bool has_moved = true;  ///< since its queues were last read
  bool has_alarm = false;
  PollCounters counters;
  QueueDepths depths;

  LoopReader& reader() const { return *loop.reader; }
  void emit(Instant time, trace::Payload payload) { session.events.add(time, thread, std::move(payload)); }
  /// The answer to a question about the thread, or an empty one if it was stopped for a stack meanwhile.
  auto unless_stopped(const auto& ask) const {
    const std::uint64_t stops = channel->stop_count();
    auto answer = ask();
    return stops % 2 == 0 && stops == channel->stop_count() ? answer : decltype(answer){};
  }
  std::string paused_by() const {
    return unless_stopped([&] { return process.paused_by(thread.tid); });
  }
  /// Only a change makes an event.
  void report_depth(Instant time, trace::Queue queue, std::optional<std::uint64_t> depth) {
    if (depth && std::exchange(depths.at(static_cast<std::size_t>(queue)), depth) != depth)
      emit(time, trace::QueueDepth{queue, *depth});
  }
};

}  // namespace loopscope::probes
