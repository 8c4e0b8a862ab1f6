#pragma once

#include "probes/runtimes/libuv/runtime.hpp"
#include "probes/runtimes/node/environment.hpp"

namespace loopscope::probes::node {

class NodeRuntime final : public libuv::LibuvRuntime {
 public:
  NodeRuntime(Program program, const Module& libuv, const Module& node);

  trace::ProcessFound describe() const override;
  bool is_safe_to_probe() const override;
  bool is_launcher() const override;
  bool must_have_main_loop() const override { return true; }
  bool loops_start_with_threads() const override { return true; }
  void read_layouts() override { build(); }
  std::vector<Probe> probes(trace::Detail detail) const override;
  std::vector<Probe> take_new_probes() override;
  std::unique_ptr<LoopReader> open_loop(pid_t tid, Address loop) override;
  void diagnose(std::span<const Probe> probes, LoopReader* loop, std::vector<Diagnosis>& lines) override;

  bool runs_private_loop(std::string_view caller) const override;
  std::uint64_t job_identity(const Memory& memory, Address request) const override;
  std::string kind_of_found_job(const Memory& memory, job_facts facts) override;

 private:
  std::string_view first_to_count_polls() const override { return "Node 20"; }
  bool meters_its_loops() const override { return true; }
  bool has_few_timers() const override { return true; }
  Address loop_of(pid_t tid) const override;
  std::string work_kind(const job_facts& facts) override;
  bool can_skip_prepare() const;
  std::vector<Probe> drain_probes() const;
  void prefer_immediates_entry(std::vector<Probe>& probes) const;
  const Build* build();
  std::string addon_job(Address function);

  const Module& node_;
  bool has_foreign_prepare_ = false;  ///< some loop has had a prepare handle that is not Node's
  bool probes_prepare_ = false;
  bool has_read_build_ = false;
  std::optional<Build> build_;
};

std::unique_ptr<Runtime> recognise(const Program& program);

}  // namespace loopscope::probes::node
