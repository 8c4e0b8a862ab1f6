#pragma once

#include "probes/process/live/cpu_quota.hpp"
#include "probes/process/live/live_descriptors.hpp"
#include "probes/process/live/musl_threads.hpp"
#include "probes/process/live/process_memory.hpp"
#include "probes/process/live/procfs.hpp"

namespace loopscope::probes {

/// A process on this machine, read through procfs. It is never stopped.
class LiveProcess : public Process {
 public:
  explicit LiveProcess(pid_t pid);

  pid_t pid() const override { return pid_; }
  std::string command_line() const override { return command_line_of(pid_); }

  const Memory& memory() const override { return memory_; }
  std::vector<Mapping> mappings() const override { return mappings_of(pid_); }
  Descriptor open_mapped_file(const Mapping& mapping) const override;
  Descriptor open_root() const override;

  std::vector<pid_t> threads() const override { return threads_of(pid_); }
  Address stack_top(pid_t tid) const override;
  std::optional<Sleep> sleep_of(pid_t tid) override;
  std::string name_of(pid_t tid) const override { return probes::name_of({pid_, tid}); }
  std::optional<pid_t> own_id_of(pid_t tid) const override { return probes::own_id_of({pid_, tid}); }

  Descriptors& descriptors() override { return descriptors_; }

  bool is_live() const override { return true; }
  trace::Duration clock_offset() const override { return clock_offset_; }
  Access open_image() override;
  bool is_image_gone() const override;
  bool has_exited() const override;
  bool is_stopped() const override { return probes::is_stopped(pid_); }
  ExitStatus exit_status() const override;
  std::string paused_by(pid_t tid) const override { return probes::paused_by({pid_, tid}); }
  bool waits_for_rcu(pid_t tid) const override { return probes::waits_for_rcu({pid_, tid}); }
  std::vector<std::string> arguments() const override { return arguments_of(pid_); }
  std::string working_folder() const override;
  std::unique_ptr<Process> parent() const override;
  bool has_reaped_children() const override { return probes::has_reaped_children(pid_); }
  void close_thread_files() override { sleeps_.clear(); }
  std::vector<Child> children() const override;
  std::vector<Child> children_of(pid_t tid) const override;
  std::optional<trace::Duration> age_of(pid_t tid) const override { return probes::age_of({pid_, tid}); }
  std::optional<std::uint64_t> sleep_count_of(pid_t tid) const override {
    return probes::sleep_count_of({pid_, tid});
  }
  std::optional<CpuTimes> cpu_times_of(pid_t tid) const override { return probes::cpu_times_of({pid_, tid}); }
  std::optional<IoCounts> io_counts_of(pid_t tid) const override { return probes::io_counts_of({pid_, tid}); }
  std::optional<trace::Duration> cpu_time() const override { return cpu_time_of_process(pid_); }
  std::optional<IoCounts> io_counts() const override { return probes::io_counts_of(pid_); }
  std::optional<CpuQuota> cpu_quota() const override { return quotas_.read(); }

 private:
  pid_t pid_;
  Descriptor handle_;                        ///< a pidfd
  std::optional<std::uint64_t> start_time_;  ///< in place of that
  bool may_borrow_image_ = false;
  trace::Duration clock_offset_{};
  ProcessMemory memory_;
  LiveDescriptors descriptors_;
  std::map<pid_t, SleepReader> sleeps_;
  mutable CpuQuotaReader quotas_;
  mutable MuslThreads musl_threads_;
};

}  // namespace loopscope::probes
