#include "probes/capture/sources/process_filters.hpp"

#include <unistd.h>

#include <map>

#include "probes/process/backoff.hpp"
#include "probes/process/live/live_process.hpp"
#include "probes/process/losses.hpp"
#include "probes/process/remedies.hpp"
#include "probes/runtimes/known.hpp"
#include "trace/pattern.hpp"

namespace loopscope::probes {
namespace {

/// regexec starts afresh at each place where a match could begin, which takes minutes on a long line. With an
/// anchor it makes one pass. A back reference would point to the wrong group.
std::string anchored(const std::string& pattern) {
  return trace::Pattern(R"(\\[1-9])").is_found_in(pattern) ? pattern : "^.*(" + pattern + ")";
}

class ByCommandLine final : public ProcessFilter {
 public:
  explicit ByCommandLine(const std::string& pattern) : pattern_(pattern) {
    pattern_ = trace::Pattern(anchored(pattern));
    for (pid_t pid = ::getpid(); pid > 0; pid = parent_of(pid).value_or(0)) {
      // Those that were given the pattern, such as sudo and a shell.
      if (whole_command_line_of(pid).find(pattern) != std::string::npos) ancestors_.insert(pid);
    }
  }

  /// A process may change its command line at any time, so it is read each time.
  bool takes(pid_t pid) override {
    const std::string command = whole_command_line_of(pid);
    return !command.empty() && !ancestors_.contains(pid) && pattern_.is_found_in(command);
  }

 private:
  trace::Pattern pattern_;
  std::set<pid_t> ancestors_;
};

/// Reading a process's mappings takes a lock of its own, so that is done only when it has new code.
class BySymbols final : public ProcessFilter {
 public:
  void forget_all_but(const std::vector<pid_t>& pids) override {
    constexpr std::size_t most_files = 16384;
    std::erase_if(others_, [&](const auto& entry) { return !std::ranges::binary_search(pids, entry.first); });
    if (verdicts_.size() > most_files) verdicts_.clear();
    parsed_.clear();
  }

  bool takes(pid_t pid) override {
    const auto program = program_of(pid);
    if (!program) {
      if (errno == EACCES && !command_line_of(pid).empty()) count_unreadable();
      return false;
    }
    const Instant now = Clock::now();
    Other& other = others_[pid];
    if (other.program != program) other = {*program, Backoff(now)};
    if (!other.checks.is_due(now)) return false;
    const auto code = library_size_of(pid);
    if (code && std::exchange(other.library_size, code) == code) return false;
    if (!has_loop(LiveProcess(pid))) return false;
    others_.erase(pid);
    return true;
  }

 private:
  /// A process in which no loop has been found.
  struct Other {
    FileId program;
    Backoff checks{Instant()};
    std::optional<std::uint64_t> library_size;
  };

  void count_unreadable() {
    if (std::exchange(has_counted_unreadable_, true)) return;
    count_loss(
        trace::Loss::readings,
        "some processes may not be read, so it is not known whether they have a loop. To include them, " +
            how_to_read_any_process() + ".");
  }

  bool has_loop(const Process& process) {
    return std::ranges::any_of(process.mappings(), [&](const Mapping& mapping) {
      return mapping.executable && mapping.file.inode != 0 && is_file_of_loop(process, mapping);
    });
  }

  bool is_file_of_loop(const Process& process, const Mapping& mapping) {
    // An inode's number is used again, as after an upgrade.
    const FileKey key{mapping.file.device, mapping.file.inode, mapping.end - mapping.start, mapping.path};
    if (const auto known = verdicts_.find(key); known != verdicts_.end()) return known->second;
    const auto file = ElfFile::open(process.open_mapped_file(mapping));
    if (!file) return false;
    const bool verdict = holds_loop(*file);
    if (verdict) parsed_.push_back(file);
    return verdicts_[key] = verdict;
  }

  using FileKey = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, std::string>;
  std::map<FileKey, bool> verdicts_;
  std::vector<std::shared_ptr<const ElfFile>> parsed_;  ///< in this search, which saves the tracer doing so
  std::map<pid_t, Other> others_;
  bool has_counted_unreadable_ = false;
};

}  // namespace

std::unique_ptr<ProcessFilter> filter_by_command_line(const std::string& pattern) {
  return std::make_unique<ByCommandLine>(pattern);
}

std::unique_ptr<ProcessFilter> filter_by_symbols() { return std::make_unique<BySymbols>(); }

}  // namespace loopscope::probes
