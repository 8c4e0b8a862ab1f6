#include "probes/process/live/process_pattern.hpp"

#include <unistd.h>

#include <algorithm>

#include "probes/process/live/procfs.hpp"

namespace loopscope::probes {

ProcessPattern::ProcessPattern(const std::string& pattern) : pattern_(pattern) {
  for (pid_t pid = ::getpid(); pid > 0; pid = parent_of(pid).value_or(0)) {
    // Those that were given the pattern, such as sudo and a shell.
    if (command_line_of(pid).find(pattern) != std::string::npos) ancestors_.push_back(pid);
  }
}

std::vector<pid_t> ProcessPattern::search() {
  const auto began = Clock::now();
  if (!searches_.is_due(began)) return {};
  const DutyCycle::Run search(searches_, began);
  // A process may change its command line at any time, so all are read each time.
  std::vector<pid_t> pids = all_processes();
  std::erase_if(pids, [&](pid_t pid) {
    const std::string command = command_line_of(pid);
    return command.empty() || pid == ::getpid() || std::ranges::count(ancestors_, pid) != 0 ||
           !pattern_.is_found_in(command);
  });
  return pids;
}

}  // namespace loopscope::probes
