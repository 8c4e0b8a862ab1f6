#include "probes/capture/stall_monitor.hpp"

#include <fmt/core.h>

#include <climits>

#include "probes/arch/syscalls.hpp"
#include "probes/process/live/cpu_quota.hpp"

namespace loopscope::probes {

using namespace std::chrono_literals;

void StallMonitor::look(LoopReader& reader, const std::optional<Sleep>& sleep, Instant now,
                        bool is_new_stall) {
  trace::StallSample sample{.asleep = sleep.has_value()};
  if (const auto times = cpu_times_of(thread_)) sample.cpu_time = times->running;
  reader.read_marks(sample, is_new_stall);
  session_.events.add(now, thread_, sample);
  if (!sleep) {
    check_quota(now);
  } else if (sleep->syscall >= 0) {
    session_.events.add(now, thread_, explain(*sleep));
  }
}

trace::Blocked StallMonitor::explain(const Sleep& sleep) {
  using Waits = SyscallInfo::Waits;
  const auto [name, waits] = syscall_info(sleep.syscall);
  trace::Blocked blocked{name};
  if (waits == Waits::on_descriptor) {
    blocked.object = descriptors_.describe(static_cast<int>(sleep.arguments[0]));
  } else if (waits == Waits::on_path || waits == Waits::on_second_path) {
    const std::string path =
        ProcessMemory(thread_.pid).text({sleep.arguments[waits == Waits::on_path ? 0 : 1]}, PATH_MAX);
    if (!path.empty()) blocked.object = "file " + path;
  } else if (waits == Waits::on_child) {
    blocked.object = newest_child();
  }
  return blocked;
}

std::string StallMonitor::newest_child() {
  const Instant now = Clock::now();
  if (!child_searches_.is_due(now)) return child_;
  const DutyCycle::Run search(child_searches_, now);
  const std::vector<pid_t> children = children_of(thread_.pid);
  constexpr std::size_t max_command = 120;
  child_ = children.empty() ? ""
                            : fmt::format("child {} ({})", children.back(),
                                          command_line_of(children.back()).substr(0, max_command));
  return child_;
}

void StallMonitor::check_quota(Instant now) {
  if (now - last_quota_check_ < 40ms) return;
  const bool is_same_stall = now - std::exchange(last_quota_check_, now) < 200ms;
  const auto quota = cpu_quota_of(thread_.pid);
  const auto before =
      std::exchange(times_throttled_, quota ? std::optional(quota->times_throttled) : std::nullopt);
  if (quota && before && is_same_stall && quota->times_throttled > *before) {
    session_.events.add(now, thread_, trace::Throttled{quota->description});
  }
}

}  // namespace loopscope::probes
