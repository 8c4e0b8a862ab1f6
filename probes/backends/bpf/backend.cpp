#include "probes/backends/bpf/backend.hpp"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include "probes/backends/bpf/channel.hpp"
#include "probes/backends/bpf/costs.hpp"
#include "probes/backends/bpf/fork_counter.hpp"
#include "probes/backends/bpf/link_closer.hpp"
#include "probes/backends/bpf/requirements.hpp"

namespace loopscope::probes::bpf {
namespace {

struct AttachedProbes final : Attachment {
  Links probes;
};

class BpfBackend final : public Backend {
 public:
  BpfBackend() = default;
  ~BpfBackend() override { finish_closing(); }
  BpfBackend(const BpfBackend&) = delete;
  BpfBackend& operator=(const BpfBackend&) = delete;

  const Traits& traits() const override { return traits_; }

  std::unique_ptr<Attachment> attach(pid_t pid, std::span<const Probe> probes) override {
    auto attached = std::make_unique<AttachedProbes>();
    attached->probes = shared_.kernel.attach(pid, probes);
    return attached;
  }

  ProbeCosts costs_of(std::span<const Probe> probes) override {
    if (!hit_costs_) hit_costs_ = measure_hit_costs(shared_.kernel);
    return {hit_costs_->emulated_hit, hit_costs_->stepped_hit, fork_cost(probes)};
  }

  std::unique_ptr<ForkCounter> count_forks(pid_t tid) override { return open_fork_counter(tid); }

  std::unique_ptr<LoopChannel> open_channel(trace::ThreadId thread) override {
    return std::make_unique<Channel>(shared_, thread.tid);
  }

  void wait(trace::Duration length, const SnapshotReader& reader) override {
    // The descriptor becomes readable only when the ring is filling.
    wait_while_reading(length, shared_.kernel.snapshot_descriptor(), [&] { read_snapshots(reader); });
  }

  void doze(trace::Duration length) override { shared_.kernel.doze(length); }

  void read_snapshots(const SnapshotReader& reader) override {
    shared_.kernel.read_snapshots([&](TakenSnapshot taken) {
      const auto channel = shared_.channels.find(static_cast<pid_t>(taken.head.tid));
      if (taken.head.kind == RECORD_SNAPSHOT && channel != shared_.channels.end())
        taken.elapsed = channel->second->on_clock(trace::Duration(taken.head.value));
      reader(std::move(taken));
    });
  }

  bool read_records(const RecordReader& reader, std::size_t limit) override {
    return shared_.kernel.read_records(reader, limit);
  }
  std::uint64_t lost_records() const override { return shared_.kernel.lost_records(); }
  std::uint64_t lost_snapshots() const override { return shared_.kernel.lost_snapshots(); }

 private:
  Traits traits_{std::string(name), true};
  Channel::Shared shared_;
  std::optional<ProbeCosts> hit_costs_;
};

}  // namespace

std::unique_ptr<Backend> open() {
  check_privilege();
  check_btf();
  check_descriptors();
  return std::make_unique<BpfBackend>();
}

bool may_sample_cpu_clock() {
  const Descriptor clock =
      open_perf_event({.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK}, 0);
  return clock || !is_refusal(errno);
}

bool diagnose(std::vector<Diagnosis>& lines) {
  add_check(lines, "kernel", kernel_release);
  bool can_load = add_check(lines, "BTF", check_btf);
  can_load &= add_check(lines, "privilege", check_privilege);
  can_load &= add_check(lines, "files", check_descriptors);
  std::optional<Kernel> kernel;
  if (!can_load || !add_check(lines, "eBPF", [&] {
        kernel.emplace();
        return "the programs load";
      }))
    return false;
  add_check(lines, "probes", [&] {
    if (!kernel) return std::string();
    const std::string how = kernel->try_probe();
    const std::chrono::duration<double, std::micro> cost = measure_hit_costs(*kernel).emulated_hit;
    return fmt::format("{}, and a hit takes {:.1f} µs", how, cost.count());
  });
  add_check(lines, "stacks", [&] {
    if (kernel && kernel->start_snapshots(::gettid(), std::chrono::hours(1)))
      return "the CPU clock can be sampled";
    throw Error(clock_failure(errno));
  });
  return may_sample_cpu_clock();
}

}  // namespace loopscope::probes::bpf
