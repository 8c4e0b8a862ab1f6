#include "probes/process/live/proc_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <climits>
#include <memory>
#include <sstream>

#include "probes/process/losses.hpp"

namespace loopscope::probes {
namespace {

constexpr int task_flags_field = 9;

bool means_gone(int error) { return error == ENOENT || error == ESRCH; }
bool means_denied(int error) { return error == EACCES || error == EPERM; }

std::string folder_of(trace::ThreadId owner) {
  return owner.tid == 0 ? fmt::format("/proc/{}/", owner.pid)
                        : fmt::format("/proc/{}/task/{}/", owner.pid, owner.tid);
}

/// Then none of its files may be read, and whoever wants to trace it says so.
bool is_off_limits(pid_t pid) {
  return !Descriptor(::open((folder_of({pid}) + "mem").c_str(), O_RDONLY | O_CLOEXEC)) && means_denied(errno);
}

/// Returns an errno, or 0.
int list_numbers(const std::string& path, std::size_t limit, std::vector<int>& numbers) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(path.c_str()), ::closedir);
  while (folder && numbers.size() < limit) {
    errno = 0;
    const dirent* entry = ::readdir(folder.get());
    if (entry == nullptr) return errno;
    const std::string_view name = entry->d_name;
    int number = 0;
    if (std::from_chars(name.begin(), name.end(), number).ptr == name.end()) numbers.push_back(number);
  }
  return folder ? 0 : errno;
}

}  // namespace

std::string ProcFile::path() const { return folder_of(owner_) + name_; }

void ProcFile::count_failure(int error) const {
  // Every kernel has the first two. A descriptor may be closed at any time, and a protocol turned off.
  const bool may_be_absent =
      name_ == "stat" || name_ == "status" || name_.starts_with("fd") || name_.starts_with("net/");
  if ((means_gone(error) && may_be_absent) || has_ended(owner_)) return;
  if (means_denied(error) && is_off_limits(owner_.pid)) return;
  const std::string action = fmt::format("read /proc/PID/{}{}", owner_.tid == 0 ? "" : "task/TID/",
                                         name_.substr(0, name_.find('/')));
  count_loss(loss_, failure_text(action, error));
}

Descriptor ProcFile::open() const {
  Descriptor file(::open(path().c_str(), O_RDONLY | O_CLOEXEC));
  if (file) return file;
  const int error = errno;
  count_failure(error);
  errno = error;
  return {};
}

void ProcFile::read_pieces(const std::function<bool(std::string_view)>& visit) const {
  const Descriptor file = open();
  std::array<char, 4096> piece;
  while (file) {
    const ssize_t size = ::read(file.get(), piece.data(), piece.size());
    if (size < 0) count_failure(errno);
    if (size <= 0 || !visit({piece.data(), static_cast<std::size_t>(size)})) return;
  }
}

std::string ProcFile::read() const {
  std::string text;
  read_pieces([&](std::string_view piece) {
    text += piece;
    return true;
  });
  return text;
}

void ProcFile::read_lines(const std::function<bool(const std::string&)>& visit) const {
  std::string line;
  read_pieces([&](std::string_view piece) {
    for (std::size_t end = 0; (end = piece.find('\n')) != piece.npos; piece.remove_prefix(end + 1)) {
      if (!visit(line.append(piece, 0, end))) return false;
      line.clear();
    }
    line += piece;
    return true;
  });
}

std::string ProcFile::read_link() const {
  std::array<char, PATH_MAX> target;
  const ssize_t size = ::readlink(path().c_str(), target.data(), target.size());
  if (size >= 0) return {target.data(), static_cast<std::size_t>(size)};
  // That is a file whose path is longer than any link can show.
  if (errno != ENAMETOOLONG) count_failure(errno);
  return {};
}

std::vector<int> ProcFile::list(std::size_t limit) const {
  std::vector<int> numbers;
  if (const int error = list_numbers(path(), limit, numbers)) count_failure(error);
  return numbers;
}

std::vector<int> list_procfs() {
  std::vector<int> ids;
  if (const int error = list_numbers("/proc", SIZE_MAX, ids))
    count_loss(trace::Loss::readings, failure_text("list /proc", error));
  return ids;
}

char Stat::state() const {
  // The name before it may hold anything.
  const std::size_t name_end = text_.rfind(')');
  return name_end != std::string::npos && name_end + 2 < text_.size() ? text_[name_end + 2] : '\0';
}

std::optional<std::uint64_t> Stat::field(int place) const {
  constexpr int state_field = 3;
  std::istringstream fields(text_.substr(text_.rfind(')') + 1));
  std::string skipped;
  for (int each = state_field; each < place; ++each) fields >> skipped;
  std::uint64_t value = 0;
  return fields >> value ? std::optional(value) : std::nullopt;
}

bool Stat::is_exiting() const {
  constexpr std::uint64_t pf_exiting = 0x4;
  return (field(task_flags_field).value_or(0) & pf_exiting) != 0 || state() == 'Z' || state() == 'X';
}

bool Stat::is_fork() const {
  constexpr std::uint64_t pf_forknoexec = 0x40;
  return (field(task_flags_field).value_or(0) & pf_forknoexec) != 0;
}

bool has_ended(trace::ThreadId owner) {
  const Descriptor file(::open((folder_of(owner) + "stat").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 256> start{};
  if (!file || ::read(file.get(), start.data(), start.size() - 1) < 0) return means_gone(errno);
  return Stat(start.data()).is_exiting();
}

}  // namespace loopscope::probes
