#pragma once

#include "probes/runtimes/libuv/runtime.hpp"
#include "probes/runtimes/node/environment.hpp"

namespace loopscope::probes::node {

/// The function that marks a file as Node itself.
inline constexpr std::string_view start_symbol = "_ZN4node5StartEiPPc";

class NodeRuntime final : public libuv::LibuvRuntime {
 public:
  NodeRuntime(ProcessView process, const Module& libuv, const Module& node);

  trace::ProcessFound describe() const override;
  bool is_safe_to_probe() const override;
  void read_layouts() override { build(); }
  std::vector<Probe> probes(trace::Detail detail) const override;
  std::unique_ptr<LoopReader> open_loop(pid_t tid, Address loop) override;

 private:
  Address loop_of(pid_t tid) const override;
  std::string work_kind(const job_facts& facts) override;
  std::vector<Probe> drain_probes() const;
  void prefer_immediates_entry(std::vector<Probe>& probes) const;
  const Build* build();

  const Module& node_;
  bool has_read_build_ = false;
  std::optional<Build> build_;
};

}  // namespace loopscope::probes::node
