#include "loopcore/recorder/own_process.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cinttypes>
#include <climits>
#include <cstdio>

#include "loopcore/internal/system.hpp"
#include "trace/sleeping_syscalls.hpp"

namespace loopcore::recording {
namespace {

/// One page at most, which holds all that is needed of these files.
std::string read_own(const std::string& name, std::uint64_t offset = 0) {
  const detail::Fd file(::open(("/proc/self/" + name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(PATH_MAX, '\0');
  text.resize(
      std::max<ssize_t>(::pread(file.get(), text.data(), text.size(), static_cast<off_t>(offset)), 0));
  return text;
}

std::string read_of_thread(std::int32_t tid, const char* name) {
  return read_own("task/" + std::to_string(tid) + "/" + name);
}

/// The call may have returned and its path been freed, so the memory is read through the kernel.
std::string describe_path(std::uint64_t address) {
  const std::string bytes = read_own("mem", address);
  const std::string path = bytes.substr(0, bytes.find('\0'));
  return path.empty() ? "" : "file " + path;
}

}  // namespace

std::string own_command_line() {
  std::string words = read_own("cmdline");
  if (words.ends_with('\0')) words.pop_back();
  std::ranges::replace(words, '\0', ' ');
  return words;
}

std::string describe_descriptor(int fd) {
  const std::string number = std::to_string(fd);
  std::string link(PATH_MAX, '\0');
  link.resize(
      std::max<ssize_t>(::readlink(("/proc/self/fd/" + number).c_str(), link.data(), link.size()), 0));
  if (link.empty()) return {};
  if (link.starts_with('/')) return "file " + link;
  // "pipe:[4242]", "socket:[4242]" or "anon_inode:[eventfd]"
  const std::size_t colon = link.find(':');
  return (link.starts_with("anon_inode:") ? link.substr(colon + 1) : link.substr(0, colon)) + " (fd " +
         number + ")";
}

bool is_asleep(std::int32_t tid) {
  // The state follows the thread's name, which may hold anything.
  const std::string stat = read_of_thread(tid, "stat");
  const std::size_t name_end = stat.rfind(") ");
  return name_end != std::string::npos && stat[name_end + 2] != 'R';
}

std::optional<trace::Blocked> blocking_call_of(std::int32_t tid) {
  long number = -1;
  std::uint64_t first = 0;
  std::uint64_t second = 0;
  const std::string text = read_of_thread(tid, "syscall");
  if (std::sscanf(text.c_str(), "%ld %" SCNx64 " %" SCNx64, &number, &first, &second) != 3 || number < 0)
    return std::nullopt;
  const auto [name, waits] = trace::syscall_info(number);
  trace::Blocked blocked{name};
  if (waits == trace::Waits::on_descriptor) blocked.object = describe_descriptor(static_cast<int>(first));
  if (waits == trace::Waits::on_path) blocked.object = describe_path(first);
  if (waits == trace::Waits::on_second_path) blocked.object = describe_path(second);
  return blocked;
}

std::optional<trace::CpuTimes> cpu_times_of(std::int32_t tid) {
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  if (std::sscanf(read_of_thread(tid, "schedstat").c_str(), "%" SCNd64 " %" SCNd64, &running, &waiting) != 2)
    return std::nullopt;
  return trace::CpuTimes{trace::Duration(running), trace::Duration(waiting)};
}

std::optional<std::uint64_t> io_bytes_of(std::int32_t tid) {
  std::uint64_t read = 0;
  std::uint64_t written = 0;
  if (std::sscanf(read_of_thread(tid, "io").c_str(), "rchar: %" SCNu64 " wchar: %" SCNu64, &read, &written) !=
      2)
    return std::nullopt;
  return read + written;
}

}  // namespace loopcore::recording
