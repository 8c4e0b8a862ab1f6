#include "probes/capture/sources/survey.hpp"

#include <unistd.h>

#include "probes/process/live/live_process.hpp"
#include "probes/runtimes/known.hpp"

namespace loopscope::probes {

std::vector<std::unique_ptr<LoopReader>> find_all_loops(const Process& process, Runtime& runtime) {
  std::vector<std::unique_ptr<LoopReader>> loops;
  for (const pid_t tid : process.threads()) {
    if (auto loop = runtime.find_loop(tid)) loops.push_back(std::move(loop));
  }
  return loops;
}

Survey survey(const std::vector<pid_t>& pids) {
  Survey found;
  // Processes share most of their files, and each is parsed only once for as long as it is held.
  std::set<std::shared_ptr<const ElfFile>> files;
  for (const pid_t pid : pids) {
    // Kernel threads and zombies have no command line.
    if (pid == ::getpid() || command_line_of(pid).empty()) continue;
    const auto owner = owner_of(pid);
    if (!owner) continue;
    const auto process = std::make_shared<LiveProcess>(pid);
    const Process::Access access = process->open_image();
    if (access == Process::Access::denied) ++found.unreadable;
    const auto runtime = access == Process::Access::granted ? recognise(process) : nullptr;
    if (!runtime) continue;
    for (auto& file : runtime->files()) files.insert(std::move(file));
    if (const std::size_t loops = find_all_loops(*process, *runtime).size())
      found.processes.push_back({pid, *owner, runtime->describe(), loops});
  }
  return found;
}

}  // namespace loopscope::probes
