#include "probes/capture/survey.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

namespace loopscope::probes {

std::vector<std::unique_ptr<LoopReader>> find_all_loops(Runtime& runtime) {
  std::vector<std::unique_ptr<LoopReader>> loops;
  for (const pid_t tid : threads_of(runtime.pid())) {
    if (auto loop = runtime.find_loop(tid)) loops.push_back(std::move(loop));
  }
  return loops;
}

Survey survey(const std::vector<pid_t>& pids) {
  Survey found;
  // Processes share most of their files, and each is parsed only once for as long as it is held.
  std::set<std::shared_ptr<const ElfFile>> files;
  for (const pid_t pid : pids) {
    struct stat status {};
    // Kernel threads and zombies have no command line.
    if (pid == ::getpid() || command_line_of(pid).empty()) continue;
    if (::stat(fmt::format("/proc/{}", pid).c_str(), &status) != 0) continue;
    if (!open_memory_of(pid)) {
      found.unreadable += errno == EACCES || errno == EPERM ? 1 : 0;
      continue;
    }
    const auto runtime = recognise(pid);
    if (!runtime) continue;
    for (const Module& module : runtime->modules().all()) files.insert(module.elf);
    if (const std::size_t loops = find_all_loops(*runtime).size())
      found.processes.push_back({pid, status.st_uid, runtime->describe(), loops});
  }
  return found;
}

}  // namespace loopscope::probes
