// Reads procfs. Once a process has ended, everything here is empty. Any other failure is empty too, but is
// counted as a loss, so that no caller can take "unreadable" for "absent" unnoticed.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "trace/descriptor.hpp"
#include "trace/event.hpp"

namespace loopscope::probes {

/// A file, a folder or a link in /proc/PID, or in /proc/PID/task/TID if `owner` has a tid.
class ProcFile {
 public:
  /// `loss` is what a failure counts as.
  ProcFile(trace::ThreadId owner, std::string name, trace::Loss loss = trace::Loss::readings)
      : owner_(owner), name_(std::move(name)), loss_(loss) {}

  /// Sets errno when it fails.
  Descriptor open() const;
  std::string read() const;
  /// For a long table. It stops when `visit` returns false.
  void read_lines(const std::function<bool(const std::string&)>& visit) const;
  std::string read_link() const;
  /// The numbers that name a folder's entries, in the kernel's order.
  std::vector<int> list(std::size_t limit = SIZE_MAX) const;
  /// For a call of the caller's own on this file.
  void count_failure(int error) const;

 private:
  std::string path() const;
  void read_pieces(const std::function<bool(std::string_view)>& visit) const;

  trace::ThreadId owner_;
  std::string name_;
  trace::Loss loss_;
};

/// Every process, in the kernel's order.
std::vector<int> list_procfs();

/// The text of a `stat` file, which proc(5) describes.
class Stat {
 public:
  explicit Stat(std::string text) : text_(std::move(text)) {}
  explicit Stat(trace::ThreadId owner) : Stat(ProcFile(owner, "stat").read()) {}
  explicit Stat(pid_t pid) : Stat(trace::ThreadId{pid}) {}

  /// The letter that ps shows, or 0.
  char state() const;
  /// By its place, which counts from 1.
  std::optional<std::uint64_t> field(int place) const;
  bool is_exiting() const;
  /// It was forked, and has not called exec since.
  bool is_fork() const;

 private:
  std::string text_;
};

/// Whether it is gone, or is exiting. False if that cannot be told.
bool has_ended(trace::ThreadId owner);

}  // namespace loopscope::probes
