#pragma once

#include <map>

#include "probes/capture/loop/loop_context.hpp"

namespace loopscope::probes {

/// Notices a loop that is woken hundreds of times a second by one timer, or by pool jobs that move no data.
class WakeupMonitor {
 public:
  explicit WakeupMonitor(LoopContext& context) : context_(context) {}

  /// Running totals.
  struct Counts {
    std::uint64_t iterations = 0;
    std::uint64_t ready = 0;  ///< descriptors that the polls have returned
  };

  /// Call it at each reading. It sends a LoopWoken now and then.
  void update(Counts counts, bool has_requests, Instant now);
  /// Whether it is looking for what wakes the loop.
  bool is_suspicious() const { return span_.samples_timer || span_.samples_job || span_.others; }

 private:
  /// Of the process's other threads, which its pool's are among.
  struct OtherThreads {
    IoCounts io;
    trace::Duration cpu_time{};
  };
  struct TimerSightings {
    int count = 0;
    trace::Duration delay{};
  };
  /// What has been seen since `began`.
  struct Span {
    Instant began;
    Counts counts;
    std::optional<OtherThreads> others;  ///< read only after a span that had many wake-ups
    bool samples_timer = false;
    bool samples_job = false;
    int readings = 0;
    int readings_with_requests = 0;
    std::map<Address, TimerSightings> timers;  ///< by callback
    std::map<Address, int> jobs;               ///< sightings, by callback
  };

  void sample_callback();
  std::optional<OtherThreads> read_other_threads() const;
  bool report_timer(const Span& span, std::uint64_t without_io, Instant now);
  bool report_jobs(const Span& span, const Counts& during, Instant now);
  /// `callback` may be null.
  void send(trace::LoopWoken woken, Address callback, Instant now);

  LoopContext& context_;
  Span span_;
};

}  // namespace loopscope::probes
