#pragma once

#include "probes/runtimes/native_runtime.hpp"

namespace loopscope::probes::loopcore {

bool is_in(const ElfFile& file);
std::unique_ptr<Runtime> recognise(const Program& program);

/// A program built on loopcore, which publishes its state and marks its own probe sites.
class LoopcoreRuntime final : public NativeRuntime {
 public:
  LoopcoreRuntime(Program program, const Module& library);

  trace::ProcessFound describe() const override;
  bool keeps_counters() const override { return true; }
  bool has_markers() const override { return true; }
  std::vector<Probe> probes(trace::Detail detail) const override;
  std::unique_ptr<LoopReader> find_loop(pid_t tid) override;
  std::unique_ptr<LoopReader> open_loop(pid_t tid, Address status) override;
  std::optional<trace::PoolSampled> read_pool(Instant now) override;
  std::string callback_name(const record& hit) override;

 private:
  const Module& library_;
  Address registry_;
  trace::PoolSampled last_pool_;
};

}  // namespace loopscope::probes::loopcore
