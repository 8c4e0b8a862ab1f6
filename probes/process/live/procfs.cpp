#include "probes/process/live/procfs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <iterator>
#include <map>
#include <sstream>

namespace loopscope::probes {
namespace {

constexpr int start_time_field = 22;

Descriptor open_proc_file(pid_t pid, std::string_view name) {
  return Descriptor(::open(fmt::format("/proc/{}/{}", pid, name).c_str(), O_RDONLY | O_CLOEXEC));
}

std::string read_thread_file(trace::ThreadId thread, std::string_view name) {
  return read_proc_file(thread.pid, fmt::format("task/{}/{}", thread.tid, name));
}

std::optional<std::uint64_t> field_of(const std::string& stat, int field) {
  constexpr int first_after_name = 3;
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string skipped;
  for (int place = first_after_name; place < field; ++place) fields >> skipped;
  std::uint64_t value = 0;
  return fields >> value ? std::optional(value) : std::nullopt;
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

std::vector<pid_t> ids_in(const std::string& folder) {
  std::vector<pid_t> ids;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder, gone), end; entry != end; entry.increment(gone)) {
    if (const pid_t id = std::atoi(entry->path().filename().c_str())) ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace

std::string read_proc_file(pid_t pid, std::string_view name) {
  // Not a stream: one throws when the process dies between the open and the read.
  const Descriptor file = open_proc_file(pid, name);
  std::string text;
  std::array<char, page_size> piece;
  for (ssize_t size = 0; (size = ::read(file.get(), piece.data(), piece.size())) > 0;) {
    text.append(piece.data(), size);
  }
  return text;
}

Descriptor open_memory_of(pid_t pid) { return open_proc_file(pid, "mem"); }

std::vector<Mapping> mappings_of(pid_t pid) {
  std::vector<Mapping> result;
  std::istringstream lines(read_proc_file(pid, "maps"));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    Mapping mapping;
    char dash = 0;
    std::string access;
    std::string device;
    fields >> std::hex >> mapping.start.value >> dash >> mapping.end.value >> access >> mapping.file_offset >>
        device >> std::dec >> mapping.file_id;
    if (!fields) continue;
    mapping.executable = access.find('x') != std::string::npos;
    std::getline(fields >> std::ws, mapping.path);
    result.push_back(std::move(mapping));
  }
  return result;
}

std::vector<pid_t> threads_of(pid_t pid) { return ids_in(fmt::format("/proc/{}/task", pid)); }

std::optional<std::uint64_t> stat_field(pid_t pid, int field) {
  return field_of(read_proc_file(pid, "stat"), field);
}

std::optional<std::uint64_t> stat_field(trace::ThreadId thread, int field) {
  return field_of(read_thread_file(thread, "stat"), field);
}

std::optional<std::uint64_t> cpu_of(trace::ThreadId thread) {
  constexpr int processor_field = 39;
  return stat_field(thread, processor_field);
}

Address main_stack_top(pid_t pid) {
  constexpr int startstack_field = 28;
  return {stat_field(pid, startstack_field).value_or(0)};
}

bool is_stopped(pid_t pid) {
  const std::string stat = read_proc_file(pid, "stat");
  return stat.substr(stat.rfind(')') + 1).starts_with(" T");
}

std::string paused_by(trace::ThreadId thread) {
  const std::string stat = read_thread_file(thread, "stat");
  const std::string_view state = std::string_view(stat).substr(stat.rfind(')') + 1, 2);
  if (state == " T") return "a stop signal";
  if (state == " t") return "a debugger";
  if (state == " R") return {};
  // A frozen thread has the state of one that sleeps. The freezer of cgroup v2 may be inlined in get_signal.
  const std::string sleeps_in = read_thread_file(thread, "wchan");
  const bool is_frozen = sleeps_in.starts_with("do_freezer_trap") || sleeps_in.starts_with("get_signal") ||
                         sleeps_in.starts_with("__refrigerator");
  return is_frozen ? "a frozen cgroup" : "";
}

bool waits_for_rcu(trace::ThreadId thread) {
  const std::string sleeps_in = read_thread_file(thread, "wchan");
  return sleeps_in.starts_with("synchronize_rcu") || sleeps_in.starts_with("__wait_rcu_gp");
}

std::optional<int> wait_status_of(pid_t pid) {
  constexpr int flags_field = 9;
  constexpr int exit_code_field = 52;
  constexpr std::uint64_t is_exiting = 4;
  const std::string stat = read_proc_file(pid, "stat");
  if ((field_of(stat, flags_field).value_or(0) & is_exiting) == 0) return std::nullopt;
  return field_of(stat, exit_code_field);
}

std::optional<trace::Duration> age_of(trace::ThreadId thread) {
  const auto ticks = stat_field(thread, start_time_field);
  timespec now{};
  if (!ticks || ::clock_gettime(CLOCK_BOOTTIME, &now) != 0) return std::nullopt;
  const trace::Duration tick = trace::Duration(std::chrono::seconds(1)) / ::sysconf(_SC_CLK_TCK);
  return std::chrono::seconds(now.tv_sec) + trace::Duration(now.tv_nsec) -
         static_cast<std::int64_t>(*ticks) * tick;
}

std::optional<uid_t> owner_of(pid_t pid) {
  struct stat status {};
  if (::stat(fmt::format("/proc/{}", pid).c_str(), &status) != 0) return std::nullopt;
  return status.st_uid;
}

std::vector<pid_t> all_processes() { return ids_in("/proc"); }

std::optional<pid_t> parent_of(pid_t id) {
  constexpr int parent_field = 4;
  return stat_field(id, parent_field);
}

std::vector<pid_t> children_of(pid_t pid) {
  std::vector<pid_t> children = all_processes();
  std::erase_if(children, [&](pid_t each) { return parent_of(each) != pid; });
  std::map<pid_t, std::uint64_t> started;
  for (const pid_t child : children) started[child] = stat_field(child, start_time_field).value_or(0);
  std::ranges::stable_sort(children, {}, [&](pid_t child) { return started[child]; });
  return children;
}

std::vector<pid_t> children_of(trace::ThreadId thread) {
  std::istringstream ids(read_thread_file(thread, "children"));
  return {std::istream_iterator<pid_t>(ids), {}};
}

std::vector<std::string> arguments_of(pid_t pid) {
  std::vector<std::string> arguments;
  std::istringstream text(read_proc_file(pid, "cmdline"));
  for (std::string each; std::getline(text, each, '\0');) {
    if (!each.empty()) arguments.push_back(each);
  }
  return arguments;
}

std::string command_line_of(pid_t pid) {
  constexpr std::size_t max_length = 1024;
  std::string text = read_proc_file(pid, "cmdline").substr(0, max_length);
  text.erase(text.find_last_not_of('\0') + 1);
  std::ranges::replace(text, '\0', ' ');
  return text;
}

std::optional<pid_t> process_of(pid_t id) { return number_after("\nTgid:", read_proc_file(id, "status")); }

std::optional<pid_t> own_id_of(trace::ThreadId thread) {
  const std::string status = read_thread_file(thread, "status");
  const std::size_t line = status.find("\nNSpid:");
  if (line == std::string::npos) return std::nullopt;
  return std::stoi(status.substr(status.rfind('\t', status.find('\n', line + 1))));
}

std::string name_of(trace::ThreadId thread) {
  const std::string line = read_thread_file(thread, "comm");
  return line.substr(0, line.rfind('\n'));
}

std::optional<Sleep> sleep_of(trace::ThreadId thread) { return SleepReader(thread).read(); }

std::optional<Sleep> SleepReader::read() {
  if (!file_) file_ = open_proc_file(thread_.pid, fmt::format("task/{}/syscall", thread_.tid));
  std::array<char, 256> line{};
  if (::pread(file_.get(), line.data(), line.size() - 1, 0) <= 0) {
    file_ = {};  // The id may be given to another thread.
    return std::nullopt;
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
  return sleep;
}

std::optional<std::uint64_t> sleep_count_of(trace::ThreadId thread) {
  return number_after("\nvoluntary_ctxt_switches:", read_thread_file(thread, "status"));
}

std::optional<CpuTimes> cpu_times_of(trace::ThreadId thread) {
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  if (!(std::istringstream(read_thread_file(thread, "schedstat")) >> running >> waiting)) return std::nullopt;
  return CpuTimes{trace::Duration(running), trace::Duration(waiting)};
}

std::optional<trace::Duration> cpu_time_of_process(pid_t pid) {
  clockid_t clock{};
  timespec time{};
  if (::clock_getcpuclockid(pid, &clock) != 0 || ::clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + trace::Duration(time.tv_nsec);
}

std::optional<IoCounts> io_counts_of(trace::ThreadId thread) {
  return io_counts_in(read_thread_file(thread, "io"));
}

std::optional<IoCounts> io_counts_of(pid_t pid) { return io_counts_in(read_proc_file(pid, "io")); }

}  // namespace loopscope::probes
