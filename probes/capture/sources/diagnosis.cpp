#include "probes/capture/sources/diagnosis.hpp"

#include <fmt/core.h>

#include "probes/backends/known.hpp"
#include "probes/capture/sources/survey.hpp"
#include "probes/process/live/access.hpp"
#include "probes/process/live/live_process.hpp"
#include "probes/process/losses.hpp"
#include "probes/runtimes/known.hpp"

namespace loopscope::probes {
namespace {

std::string check_probes(const Runtime& runtime, std::vector<Probe>& probes) {
  try {
    probes = runtime.probes(trace::Detail::phases);
  } catch (const Error& error) {
    throw Error(
        fmt::format("they can only be sampled, because {}. Stalls are still found. For exact figures, "
                    "run an official build with no such option.",
                    error.what()));
  }
  return probes.empty() ? "this loop has none; its busy and waiting time are measured"
                        : fmt::format("timed, with {} probes", probes.size());
}

}  // namespace

std::vector<Diagnosis> diagnose_host() {
  std::vector<Diagnosis> lines;
  add_check(lines, "procfs", check_procfs);
  diagnose_backends(lines);
  return lines;
}

std::vector<Diagnosis> diagnose_process(pid_t pid) {
  std::vector<Diagnosis> lines;
  const auto process = std::make_shared<LiveProcess>(pid);
  std::unique_ptr<Runtime> runtime;
  std::vector<std::unique_ptr<LoopReader>> loops;
  const auto find_runtime = [&] {
    runtime = recognise(process);
    refuse_lost_readings(take_losses());
    if (!runtime)
      throw Error(fmt::format("it has no {}. This lists those that do: loopscope ps", known_runtimes()));
    const trace::ProcessFound found = runtime->describe();
    return found.version.empty() ? found.runtime : found.runtime + " " + found.version;
  };
  const auto find_loops = [&] {
    loops = find_all_loops(*process, *runtime);
    refuse_lost_readings(take_losses());
    if (loops.empty()) throw Error("none is running now. loopscope record -p waits for one to start.");
    return fmt::format("{} running", loops.size());
  };
  if (!add_check(lines, "process", [&] { return check_access(pid); }) ||
      !add_check(lines, "runtime", find_runtime))
    return lines;
  add_check(lines, "loops", find_loops);
  std::vector<Probe> probes;
  add_check(lines, "phases", [&] { return check_probes(*runtime, probes); });
  runtime->diagnose(probes, loops.empty() ? nullptr : loops.front().get(), lines);
  return lines;
}

}  // namespace loopscope::probes
