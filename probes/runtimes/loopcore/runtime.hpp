#pragma once

#include "probes/process/memory.hpp"
#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes::loopcore {

/// The module that holds loopcore, if any does.
const Module* find_library(const Modules& modules);

/// A program built on loopcore, which publishes its state and marks its own probe sites.
class LoopcoreRuntime final : public Runtime {
 public:
  LoopcoreRuntime(ProcessView process, const Module& library);

  trace::ProcessFound describe() const override;
  bool is_safe_to_probe() const override { return true; }
  bool marks_polls() const override { return true; }
  std::vector<Probe> probes(trace::Detail detail) const override;
  std::unique_ptr<LoopReader> find_loop(pid_t tid) override;
  std::unique_ptr<LoopReader> open_loop(pid_t tid, Address status) override;
  std::optional<trace::PoolSampled> read_pool(Instant now) override;

 private:
  const Module& library_;
  Address registry_;
  trace::PoolSampled last_pool_;
};

}  // namespace loopscope::probes::loopcore
