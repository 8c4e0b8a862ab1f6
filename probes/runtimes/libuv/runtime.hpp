#pragma once

#include "probes/runtimes/libuv/pool.hpp"

namespace loopscope::probes::libuv {

/// Any program that runs a libuv loop.
class LibuvRuntime : public Runtime {
 public:
  LibuvRuntime(ProcessView process, const Module& module, const Module* all_runtime = nullptr);

  trace::ProcessFound describe() const override;
  bool is_safe_to_probe() const override { return true; }
  std::vector<Probe> probes(trace::Detail detail) const override;
  std::unique_ptr<LoopReader> find_loop(pid_t tid) override;
  std::unique_ptr<LoopReader> open_loop(pid_t tid, Address loop) override;
  std::optional<trace::PoolSampled> read_pool(Instant now) override { return pool_.read(now); }
  std::string job_kind(const job_facts& facts) override;

 protected:
  const Library& library() const { return library_; }
  /// The loop that the thread runs, or null.
  virtual Address loop_of(pid_t tid) const;
  /// Names a job from uv_queue_work.
  virtual std::string work_kind(const job_facts& facts);

 private:
  Library library_;
  Pool pool_;
};

}  // namespace loopscope::probes::libuv
