#include "probes/process/live/process_pattern.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "probes/process/live/procfs.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {

ProcessPattern::ProcessPattern(const std::string& pattern) {
  if (pattern.empty()) throw UsageError("the pattern is empty. To select every process, use '.'");
  if (const int problem = ::regcomp(&expression_, pattern.c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> reason{};
    ::regerror(problem, &expression_, reason.data(), reason.size());
    throw UsageError(fmt::format("'{}' is no regular expression: {}.", pattern, reason.data()));
  }
  for (pid_t pid = ::getpid(); pid > 0; pid = parent_of(pid).value_or(0)) {
    // Those that were given the pattern, such as sudo and a shell.
    if (command_line_of(pid).find(pattern) != std::string::npos) ancestors_.push_back(pid);
  }
}

std::vector<pid_t> ProcessPattern::search() {
  const auto began = std::chrono::steady_clock::now();
  if (!searches_.is_due(began)) return {};
  const DutyCycle::Run search(searches_, began);
  // A process may change its command line at any time, so all are read each time.
  std::vector<pid_t> pids = all_processes();
  std::erase_if(pids, [&](pid_t pid) {
    const std::string command = command_line_of(pid);
    return command.empty() || pid == ::getpid() || std::ranges::count(ancestors_, pid) != 0 ||
           ::regexec(&expression_, command.c_str(), 0, nullptr, 0) != 0;
  });
  return pids;
}

}  // namespace loopscope::probes
