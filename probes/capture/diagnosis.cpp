#include "probes/capture/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "probes/backends/bpf/kernel.hpp"
#include "probes/backends/bpf/requirements.hpp"
#include "probes/capture/survey.hpp"
#include "probes/process/live/access.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

/// `check` gives what it found, or throws Error.
bool add(std::vector<Diagnosis>& lines, std::string subject, const std::function<std::string()>& check) {
  try {
    lines.push_back({subject, true, check()});
  } catch (const Error& error) {
    lines.push_back({std::move(subject), false, error.what()});
  }
  return lines.back().is_good;
}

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

void diagnose_javascript(std::vector<Diagnosis>& lines, Runtime& runtime, LoopReader& loop) {
  loop.read();
  std::string reasons;
  for (const std::string& note : runtime.take_notes()) reasons += " " + note;
  const auto require = [&](bool is_readable, const char* what) {
    if (!is_readable) {
      throw Error(
          fmt::format("not readable.{} If it is still starting, try again; otherwise use a build of Node "
                      "18 to 26 that has its symbols.",
                      reasons));
    }
    return what;
  };
  const loop_addresses known = loop.addresses();
  add(lines, "queues",
      [&] { return require(known.node.ticks.handle != 0, "nextTick and microtasks are readable"); });
  add(lines, "JavaScript",
      [&] { return require(known.functions.function_shared != 0, "stacks are readable"); });
}

}  // namespace

std::vector<Diagnosis> diagnose_host() {
  std::vector<Diagnosis> lines;
  bool can_load = add(lines, "kernel", bpf::check_kernel_version);
  can_load &= add(lines, "BTF", bpf::check_btf);
  can_load &= add(lines, "privilege", bpf::check_privilege);
  add(lines, "procfs", check_procfs);
  std::optional<bpf::Kernel> kernel;
  if (!can_load || !add(lines, "probes", [&] { return kernel.emplace().check_uprobes(); })) {
    lines.push_back(
        {"ptrace", true,
         "without eBPF, loopscope samples the commands that it starts, and the processes that it may read"});
    return lines;
  }
  add(lines, "stacks", [&] {
    if (kernel && kernel->start_snapshots(::gettid(), std::chrono::hours(1)))
      return "the CPU clock can be sampled";
    throw Error(
        "perf events are refused, so only a sleeping thread's stack can be read. Allow perf_event_open in "
        "the seccomp profile, or run: sysctl kernel.perf_event_paranoid=2");
  });
  return lines;
}

std::vector<Diagnosis> diagnose_process(pid_t pid) {
  std::vector<Diagnosis> lines;
  std::unique_ptr<Runtime> runtime;
  std::vector<std::unique_ptr<LoopReader>> loops;
  const auto find_runtime = [&] {
    if (!(runtime = recognise(pid)))
      throw Error("it has no Node.js, libuv, loopcore or epoll. This lists those that do: loopscope ps");
    const trace::ProcessFound found = runtime->describe();
    return found.version.empty() ? found.runtime : found.runtime + " " + found.version;
  };
  const auto find_loops = [&] {
    if ((loops = find_all_loops(*runtime)).empty())
      throw Error("none is running now. loopscope record -p waits for one to start.");
    return fmt::format("{} running", loops.size());
  };
  if (!add(lines, "process", [&] { return check_access(pid); }) || !add(lines, "runtime", find_runtime))
    return lines;
  add(lines, "loops", find_loops);
  std::vector<Probe> probes;
  add(lines, "phases", [&] { return check_probes(*runtime, probes); });
  if (!probes.empty() && !runtime->marks_polls()) {
    add(lines, "pool", [&] {
      if (std::ranges::any_of(probes,
                              [](const Probe& each) { return each.meaning.kind == SITE_JOB_STARTED; }))
        return "each job is timed";
      throw Error("libuv's pool functions were not found. Use a build of libuv that has its symbols.");
    });
  }
  if (runtime->describe().runtime == "node" && !loops.empty())
    diagnose_javascript(lines, *runtime, *loops.front());
  return lines;
}

}  // namespace loopscope::probes
