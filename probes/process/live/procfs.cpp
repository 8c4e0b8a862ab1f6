#include "probes/process/live/procfs.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <ctime>
#include <iterator>
#include <map>
#include <sstream>

#include "probes/process/live/proc_files.hpp"

namespace loopscope::probes {
namespace {

constexpr int start_time_field = 22;

/// For a file that only explains a finding. Not every kernel has all of these.
std::string read_detail(trace::ThreadId owner, std::string name) {
  return ProcFile(owner, std::move(name), trace::Loss::details).read();
}

/// After a stop, a wait with a timeout goes on as restart_syscall. Only the kernel function that it sleeps in
/// tells which of the three kinds it is.
long resumed_syscall(trace::ThreadId thread) {
  const std::string function = read_detail(thread, "wchan");
  const auto has = [&](std::string_view part) { return function.find(part) != std::string::npos; };
  if (has("futex")) return SYS_futex;
  // wchan skips the scheduler's own functions, which can be all that a plain sleep has.
  if (has("nanosleep") || has("syscall")) return SYS_clock_nanosleep;
#ifdef SYS_poll
  if (has("poll")) return SYS_poll;
#endif
  return SYS_restart_syscall;
}

trace::Duration from_ticks(std::uint64_t ticks) {
  return static_cast<std::int64_t>(ticks) *
         (trace::Duration(std::chrono::seconds(1)) / ::sysconf(_SC_CLK_TCK));
}

std::optional<std::uint64_t> number_after(std::string_view label, const std::string& status) {
  const std::size_t at = status.find(label);
  if (at == std::string::npos) return std::nullopt;
  return std::stoull(status.substr(at + label.size()));
}

std::optional<IoCounts> io_counts_in(const std::string& io) {
  const auto read = number_after("rchar:", io);
  const auto written = number_after("\nwchar:", io);
  const auto writes = number_after("\nsyscw:", io);
  if (!read || !written || !writes) return std::nullopt;
  return IoCounts{*read + *written, *writes};
}

std::vector<pid_t> sorted(std::vector<pid_t> ids) {
  std::ranges::sort(ids);
  return ids;
}

/// For a kernel that does not show a thread's syscall, such as gVisor.
std::optional<Sleep> sleep_by_state(trace::ThreadId thread) {
  const bool is_asleep = std::string_view("SDTt").find(Stat(thread).state()) != std::string_view::npos;
  return is_asleep ? std::optional(Sleep{.syscall = Sleep::unknown_syscall}) : std::nullopt;
}

}  // namespace

Descriptor open_memory_of(pid_t pid) { return ProcFile({pid}, "mem").open(); }

std::vector<Mapping> mappings_of(pid_t pid) {
  std::vector<Mapping> result;
  ProcFile({pid}, "maps").read_lines([&](const std::string& line) {
    std::istringstream fields(line);
    Mapping mapping;
    char separator = 0;
    std::string access;
    unsigned major_number = 0;
    unsigned minor_number = 0;
    fields >> std::hex >> mapping.start.value >> separator >> mapping.end.value >> access >>
        mapping.file_offset >> major_number >> separator >> minor_number >> std::dec >> mapping.file.inode;
    if (!fields) return true;
    mapping.file.device = makedev(major_number, minor_number);
    mapping.executable = access.find('x') != std::string::npos;
    std::getline(fields >> std::ws, mapping.path);
    result.push_back(std::move(mapping));
    return true;
  });
  return result;
}

std::vector<pid_t> threads_of(pid_t pid) { return sorted(ProcFile({pid}, "task").list()); }

std::optional<std::uint64_t> cpu_of(trace::ThreadId thread) {
  constexpr int processor_field = 39;
  return Stat(thread).field(processor_field);
}

Address main_stack_top(pid_t pid) {
  constexpr int startstack_field = 28;
  const auto top = Stat(pid).field(startstack_field);
  if (top != 0U) return {top.value_or(0)};
  // gVisor leaves that field at 0.
  const std::vector<Mapping> mappings = mappings_of(pid);
  const auto stack = std::ranges::find(mappings, "[stack]", &Mapping::path);
  return stack != mappings.end() ? stack->end : Address{};
}

bool is_stopped(pid_t pid) { return Stat(pid).state() == 'T'; }

std::string paused_by(trace::ThreadId thread) {
  const char state = Stat(thread).state();
  if (state == 'T') return "a stop signal";
  if (state == 't') return "a debugger";
  if (state == 'R') return {};
  // A frozen thread has the state of one that sleeps. The freezer of cgroup v2 may be inlined in get_signal.
  const std::string sleeps_in = read_detail(thread, "wchan");
  const bool is_frozen = sleeps_in.starts_with("do_freezer_trap") || sleeps_in.starts_with("get_signal") ||
                         sleeps_in.starts_with("__refrigerator");
  return is_frozen ? "a frozen cgroup" : "";
}

bool waits_for_rcu(trace::ThreadId thread) {
  const std::string sleeps_in = read_detail(thread, "wchan");
  return sleeps_in.starts_with("synchronize_rcu") || sleeps_in.starts_with("__wait_rcu_gp");
}

std::optional<int> wait_status_of(pid_t pid) {
  constexpr int exit_code_field = 52;
  const Stat stat(pid);
  // gVisor shows neither the flag nor the status.
  if (!stat.is_exiting() || stat.field(start_time_field) == 0U) return std::nullopt;
  return stat.field(exit_code_field);
}

std::optional<std::uint64_t> start_time_of(trace::ThreadId thread) {
  return Stat(thread).field(start_time_field);
}

std::optional<trace::Duration> age_of(trace::ThreadId thread) {
  const auto ticks = start_time_of(thread);
  timespec now{};
  if (!ticks || ::clock_gettime(CLOCK_BOOTTIME, &now) != 0) return std::nullopt;
  return std::chrono::seconds(now.tv_sec) + trace::Duration(now.tv_nsec) - from_ticks(*ticks);
}

std::optional<uid_t> owner_of(pid_t pid) {
  struct stat status {};
  if (::stat(fmt::format("/proc/{}", pid).c_str(), &status) != 0) return std::nullopt;
  return status.st_uid;
}

std::vector<pid_t> all_processes() { return sorted(list_procfs()); }

std::optional<pid_t> parent_of(pid_t id) {
  constexpr int parent_field = 4;
  return Stat(id).field(parent_field);
}

std::vector<pid_t> children_of(pid_t pid) {
  std::vector<pid_t> children = all_processes();
  std::erase_if(children, [&](pid_t each) { return parent_of(each) != pid; });
  std::map<pid_t, std::uint64_t> started;
  for (const pid_t child : children) started[child] = start_time_of({child}).value_or(0);
  std::ranges::stable_sort(children, {}, [&](pid_t child) { return started[child]; });
  return children;
}

std::vector<pid_t> children_of(trace::ThreadId thread) {
  std::istringstream ids(read_detail(thread, "children"));
  return {std::istream_iterator<pid_t>(ids), {}};
}

std::vector<std::string> arguments_of(pid_t pid) {
  std::vector<std::string> arguments;
  std::istringstream text(ProcFile({pid}, "cmdline").read());
  for (std::string each; std::getline(text, each, '\0');) {
    if (!each.empty()) arguments.push_back(each);
  }
  return arguments;
}

std::string whole_command_line_of(pid_t pid) {
  std::string text = ProcFile({pid}, "cmdline").read();
  text.erase(text.find_last_not_of('\0') + 1);
  std::ranges::replace(text, '\0', ' ');
  return text;
}

std::string command_line_of(pid_t pid) {
  constexpr std::size_t max_length = 1024;
  return whole_command_line_of(pid).substr(0, max_length);
}

std::optional<FileId> program_of(pid_t pid) {
  struct stat status {};
  if (::stat(fmt::format("/proc/{}/exe", pid).c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

std::optional<std::uint64_t> library_size_of(pid_t pid) {
  return number_after("\nVmLib:", ProcFile({pid}, "status").read());
}

std::optional<pid_t> process_of(pid_t id) { return number_after("\nTgid:", ProcFile({id}, "status").read()); }

std::optional<Birth> birth_of(pid_t id) {
  const std::string status = ProcFile({id}, "status").read();
  const auto parent = number_after("\nPPid:", status);
  const auto process = number_after("\nTgid:", status);
  if (!parent || !process) return std::nullopt;
  return Birth{id, static_cast<pid_t>(*parent), static_cast<pid_t>(*process)};
}

bool has_reaped_children(pid_t pid) {
  constexpr int faults_of_children_field = 11;
  return Stat(pid).field(faults_of_children_field) > 0U;
}

std::optional<pid_t> own_id_of(trace::ThreadId thread) {
  const std::string status = ProcFile(thread, "status").read();
  const std::size_t line = status.find("\nNSpid:");
  if (line == std::string::npos) return status.empty() ? std::nullopt : std::optional(thread.tid);
  return std::stoi(status.substr(status.rfind('\t', status.find('\n', line + 1))));
}

std::string name_of(trace::ThreadId thread) {
  const std::string line = read_detail(thread, "comm");
  return line.substr(0, line.rfind('\n'));
}

std::optional<Sleep> sleep_of(trace::ThreadId thread) { return SleepReader(thread).read(); }

std::optional<Sleep> SleepReader::read() {
  const ProcFile source(thread_, "syscall", trace::Loss::details);
  if (!file_) file_ = source.open();
  std::array<char, 256> line{};
  if (!file_ || ::pread(file_.get(), line.data(), line.size() - 1, 0) < 0) {
    if (file_) source.count_failure(errno);
    file_ = {};  // The id may be given to another thread.
    return sleep_by_state(thread_);
  }
  if (std::string_view(line.data()).starts_with("running")) return std::nullopt;
  std::istringstream fields(line.data());
  Sleep sleep;
  fields >> sleep.syscall >> std::hex;
  if (sleep.syscall >= 0) {
    for (auto& argument : sleep.arguments) fields >> argument;
  }
  fields >> sleep.stack_pointer.value >> sleep.program_counter.value;
  if (!fields) return std::nullopt;
  if (sleep.syscall == SYS_restart_syscall) sleep.syscall = resumed_syscall(thread_);
  return sleep;
}

std::optional<std::uint64_t> sleep_count_of(trace::ThreadId thread) {
  return number_after("\nvoluntary_ctxt_switches:", ProcFile(thread, "status").read());
}

std::optional<CpuTimes> cpu_times_of(trace::ThreadId thread) {
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  if (std::istringstream(read_detail(thread, "schedstat")) >> running >> waiting)
    return CpuTimes{trace::Duration(running), trace::Duration(waiting)};
  const auto ticks = cpu_ticks_of(thread);
  if (!ticks) return std::nullopt;
  return CpuTimes{.running = from_ticks(ticks->user + ticks->system), .is_exact = false};
}

std::optional<CpuTicks> cpu_ticks_of(trace::ThreadId thread) {
  constexpr int user_time_field = 14;
  constexpr int system_time_field = 15;
  const Stat stat(thread);
  const auto user = stat.field(user_time_field);
  const auto system = stat.field(system_time_field);
  return user && system ? std::optional(CpuTicks{*user, *system}) : std::nullopt;
}

std::optional<trace::Duration> cpu_time_of_process(pid_t pid) {
  clockid_t clock{};
  timespec time{};
  if (::clock_getcpuclockid(pid, &clock) != 0 || ::clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + trace::Duration(time.tv_nsec);
}

std::optional<IoCounts> io_counts_of(trace::ThreadId thread) {
  return io_counts_in(read_detail(thread, "io"));
}

std::optional<IoCounts> io_counts_of(pid_t pid) { return io_counts_in(read_detail({pid}, "io")); }

}  // namespace loopscope::probes
