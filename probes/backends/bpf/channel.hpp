#pragma once

#include "probes/backends/bpf/kernel.hpp"
#include "probes/process/backoff.hpp"

namespace loopscope::probes::bpf {

/// One loop's entries in the maps, the CPU clock that takes its snapshots, and its alarm.
class Channel final : public LoopChannel {
 public:
  struct Shared {
    Kernel kernel;
    std::map<pid_t, Channel*> channels;
  };

  Channel(Shared& shared, pid_t tid);
  ~Channel() override;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  void locate(Timing timing, Address loop, const LoopReading& reading, const LoopPlace& place) override;
  void set_addresses(const loop_addresses& addresses) override { kernel_.set_addresses(tid_, addresses); }
  PollCounters count_polls(LoopReader& reader, const LoopReading& reading, bool was_waiting,
                           Instant now) override;
  void track_ready_descriptors(bool is_on) override;
  std::optional<int> ready_descriptor() override;
  void sample(const std::optional<SamplingOrder>& order, Instant now) override;
  bool set_alarm() override;
  void clear_alarm() override;
  bool taxes_host() const override { return tracepoints_for_counts_ || tracepoints_for_ready_; }

  /// Call it for each snapshot, with its clock's reading. Returns the time since the one before, or 0.
  trace::Duration on_clock(trace::Duration reading);

 private:
  trace::Duration draw_period();

  Shared& shared_;
  Kernel& kernel_;
  pid_t tid_;
  std::shared_ptr<Links> tracepoints_for_counts_;
  std::shared_ptr<Links> tracepoints_for_ready_;
  std::optional<Instant> last_count_;
  trace::Duration unseen_wait_{};

  bool is_alarm_set_ = false;
  Descriptor switch_alarm_;
  Descriptor clock_alarm_;

  std::optional<SamplingOrder> order_;
  Descriptor clock_;
  Backoff clock_attempts_{Clock::now()};
  std::optional<trace::Duration> clock_reading_;
  trace::Duration drawn_around_{};  ///< the mean of the clock's random period
  int snapshots_since_draw_ = 0;
};

}  // namespace loopscope::probes::bpf
