#include "probes/backends/ptrace/backend.hpp"

#include "probes/backends/ptrace/alarms.hpp"
#include "probes/backends/ptrace/poll_estimator.hpp"
#include "probes/backends/ptrace/sampler.hpp"

namespace loopscope::probes::ptrace {
namespace {

class Channel final : public LoopChannel {
 public:
  Channel(Sampler& sampler, Alarms& alarms, trace::ThreadId thread)
      : sampler_(sampler), alarms_(alarms), thread_(thread) {}
  ~Channel() override { alarms_.clear(thread_); }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  void locate(Timing /*timing*/, Address /*loop*/, const LoopReading& reading,
              const LoopPlace& /*place*/) override {
    has_counters_ = reading.counters.has_value();
  }
  void set_addresses(const loop_addresses& addresses) override { addresses_ = addresses; }

  PollCounters count_polls(LoopReader& reader, const LoopReading& reading, bool /*was_waiting*/,
                           Instant now) override {
    return polls_.update(thread_, reader, reading, now);
  }

  void sample(const std::optional<SamplingOrder>& order, Instant /*now*/) override {
    // The task's thread wakes at each period, whether or not the loop runs.
    if (!order || order->is_idle) {
      task_.reset();
    } else if (task_) {
      task_->change({*order, addresses_});
    } else {
      task_ = sampler_.start(thread_, {*order, addresses_});
    }
  }

  /// Only a reading can end the task, and an estimate of the polls needs readings that are close together.
  bool set_alarm() override { return !task_ && has_counters_ && alarms_.set(thread_); }
  void clear_alarm() override { alarms_.clear(thread_); }

  std::uint64_t stop_count() const override { return task_ ? task_->stop_count() : 0; }

 private:
  Sampler& sampler_;
  Alarms& alarms_;
  trace::ThreadId thread_;
  bool has_counters_ = false;
  loop_addresses addresses_{};
  PollEstimator polls_;
  std::unique_ptr<Sampler::Task> task_;
};

class PtraceBackend final : public Backend {
 public:
  const Traits& traits() const override { return traits_; }

  std::unique_ptr<Attachment> attach(pid_t /*pid*/, std::span<const Probe> /*probes*/) override {
    throw Error("ptrace places no probes");
  }

  std::unique_ptr<LoopChannel> open_channel(trace::ThreadId thread) override {
    return std::make_unique<Channel>(sampler_, alarms_, thread);
  }

  void wait(trace::Duration length, const SnapshotReader& reader) override {
    wait_while_reading(length, sampler_.snapshot_descriptor(), [&] { read_snapshots(reader); });
  }
  void read_snapshots(const SnapshotReader& reader) override { sampler_.read_snapshots(reader); }
  bool read_records(const RecordReader& reader, std::size_t /*limit*/) override {
    alarms_.read(reader);
    return true;
  }
  std::uint64_t lost_snapshots() const override { return sampler_.lost_snapshots(); }

 private:
  Traits traits_{std::string(name), false, std::chrono::milliseconds(5)};
  Sampler sampler_;
  Alarms alarms_;
};

}  // namespace

std::unique_ptr<Backend> open() { return std::make_unique<PtraceBackend>(); }

bool diagnose(std::vector<Diagnosis>& lines) {
  return add_check(lines, std::string(name), [] {
    return "without eBPF, loopscope samples the commands that it starts, and the processes that it may read";
  });
}

}  // namespace loopscope::probes::ptrace
