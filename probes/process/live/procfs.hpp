// What the kernel tells of a process. An answer is empty once the process is gone, or else counted as a loss.
#pragma once

#include <string_view>

#include "probes/process/host.hpp"

namespace loopscope::probes {

/// Empty, with errno set, if the process may not be read.
Descriptor open_memory_of(pid_t pid);
std::vector<Mapping> mappings_of(pid_t pid);
std::vector<pid_t> threads_of(pid_t pid);
std::string whole_command_line_of(pid_t pid);
/// As much of that as a report shows.
std::string command_line_of(pid_t pid);
/// Empty, with errno set, for a kernel thread, a zombie, and a process that may not be read.
std::optional<FileId> program_of(pid_t pid);
/// Of the code that it has mapped beside its program, in KB.
std::optional<std::uint64_t> library_size_of(pid_t pid);
/// Where the main thread's stack pointer started.
Address main_stack_top(pid_t pid);
/// By SIGSTOP or Ctrl-Z.
bool is_stopped(pid_t pid);
/// Such as "a debugger". Empty for a thread that nothing has paused.
std::string paused_by(trace::ThreadId thread);
bool waits_for_rcu(trace::ThreadId thread);
/// As wait gives it, from when the process begins to exit until it is reaped.
std::optional<int> wait_status_of(pid_t pid);
/// In ticks since the boot. It tells a process from a later one with its id.
std::optional<std::uint64_t> start_time_of(trace::ThreadId thread);
std::optional<trace::Duration> age_of(trace::ThreadId thread);
std::optional<uid_t> owner_of(pid_t pid);
std::vector<pid_t> all_processes();
std::optional<pid_t> parent_of(pid_t id);
/// The oldest first. It reads every process of the host, since not every kernel lists a process's children.
std::vector<pid_t> children_of(pid_t pid);
/// Those that this thread has started, the oldest first.
std::vector<pid_t> children_of(trace::ThreadId thread);
std::vector<std::string> arguments_of(pid_t pid);
/// The process that a thread or process id belongs to.
std::optional<pid_t> process_of(pid_t id);
std::optional<Birth> birth_of(pid_t id);
/// Whether it has ever waited for a child that had ended.
bool has_reaped_children(pid_t pid);

/// The thread's id as it knows it itself, in its own PID namespace.
std::optional<pid_t> own_id_of(trace::ThreadId thread);
std::string name_of(trace::ThreadId thread);
/// Empty while the thread is runnable.
std::optional<Sleep> sleep_of(trace::ThreadId thread);
/// The same for a thread that is asked often: opening its file costs more than reading it.
class SleepReader {
 public:
  explicit SleepReader(trace::ThreadId thread) : thread_(thread) {}
  std::optional<Sleep> read();

 private:
  trace::ThreadId thread_;
  Descriptor file_;
};
/// How often it has given up its CPU, however briefly.
std::optional<std::uint64_t> sleep_count_of(trace::ThreadId thread);
std::optional<CpuTimes> cpu_times_of(trace::ThreadId thread);
struct CpuTicks {
  std::uint64_t user = 0;
  std::uint64_t system = 0;
};
std::optional<CpuTicks> cpu_ticks_of(trace::ThreadId thread);
/// The CPU that it runs on, or last ran on.
std::optional<std::uint64_t> cpu_of(trace::ThreadId thread);
/// Of all its threads together.
std::optional<trace::Duration> cpu_time_of_process(pid_t pid);
std::optional<IoCounts> io_counts_of(trace::ThreadId thread);
std::optional<IoCounts> io_counts_of(pid_t pid);

}  // namespace loopscope::probes
