#pragma once

#include "probes/runtimes/libuv/pool.hpp"

namespace loopscope::probes::libuv {

/// Any program that runs a libuv loop.
class LibuvRuntime : public NativeRuntime, public Embedder {
 public:
  LibuvRuntime(Program program, const Module& module, const NativeCode& code);

  trace::ProcessFound describe() const override;
  std::vector<Probe> probes(trace::Detail detail) const override;
  bool keeps_counters() const override { return meters_its_loops() && library_.internals().has_counters(); }
  std::string uncounted_polls_note() const override;
  std::unique_ptr<LoopReader> find_loop(pid_t tid) override;
  std::unique_ptr<LoopReader> open_loop(pid_t tid, Address loop) override;
  std::optional<trace::PoolSampled> read_pool(Instant now) override { return pool_.read(now); }
  std::string job_kind(const job_facts& facts) override;
  std::string callback_name(const record& hit) override;
  void diagnose(std::span<const Probe> probes, LoopReader* loop, std::vector<Diagnosis>& lines) override;
  std::string kind_of_found_job(const Memory& /*memory*/, job_facts facts) override {
    return job_kind(facts);
  }

 protected:
  /// The oldest release of the program's runtime in which libuv counts its polls.
  virtual std::string_view first_to_count_polls() const { return "libuv 1.45"; }
  /// Whether every loop that is traced measures its own idle time.
  virtual bool meters_its_loops() const { return false; }
  /// Whether so few of libuv's timers fire at once that a probe on each beats one on their phase.
  virtual bool has_few_timers() const { return false; }
  virtual bool times_pool_jobs() const { return true; }
  const Library& library() const { return library_; }
  /// The loop that the thread runs, or null.
  virtual Address loop_of(pid_t tid) const;
  /// Names a job from uv_queue_work.
  virtual std::string work_kind(const job_facts& facts);

 private:
  Library library_;
  Pool pool_;
};

bool is_in(const ElfFile& file);
/// Null when the program has none.
const Module* find_library(const Modules& modules);
std::unique_ptr<Runtime> recognise(const Program& program);

}  // namespace loopscope::probes::libuv
