#include "probes/capture/loop/stall_monitor.hpp"

#include <fmt/core.h>

#include "trace/sleeping_syscalls.hpp"

namespace loopscope::probes {

using namespace std::chrono_literals;

void StallMonitor::sample(const std::optional<Sleep>& sleep, Instant now, bool is_new_stall) {
  trace::StallSample sample{.asleep = sleep.has_value()};
  if (const auto times = process_.cpu_times_of(context_.thread.tid)) sample.cpu_time = times->running;
  context_.reader().read_progress(sample, is_new_stall);
  context_.emit(now, sample);
  if (!sleep) {
    check_quota(now);
  } else if (std::string by = context_.paused_by(); !by.empty()) {
    context_.emit(now, trace::Paused{std::move(by)});
  } else if (trace::opens_descriptor(sleep->syscall) && process_.waits_for_rcu(context_.thread.tid)) {
    // The kernel's expand_fdtable does this each time that the descriptors of a process with threads double.
    context_.emit(now, trace::Blocked{trace::syscall_info(sleep->syscall).name,
                                      std::string(trace::growing_descriptor_table)});
  } else if (sleep->syscall == Sleep::unknown_syscall) {
    context_.emit(now, trace::Blocked{std::string(trace::unknown_syscall_name)});
  } else if (sleep->syscall >= 0) {
    trace::Blocked blocked = describe_sleep(process_, *sleep);
    if (trace::syscall_info(sleep->syscall).waits == trace::Waits::on_child) blocked.object = newest_child();
    context_.emit(now, std::move(blocked));
  }
}

std::string StallMonitor::newest_child() {
  const Instant now = context_.session.host.now();
  if (!child_searches_.is_due(now)) return child_;
  const DutyCycle::Run search(child_searches_, now, context_.session.host);
  const std::vector<Child> children = process_.children_of(context_.thread.tid);
  constexpr std::size_t max_command = 120;
  child_ = children.empty() ? ""
                            : fmt::format("child {} ({})", children.back().pid,
                                          children.back().command_line.substr(0, max_command));
  return child_;
}

/// The count rises only as a period ends, and a stall may end with it. So a recent rise counts too.
void StallMonitor::check_quota(Instant now) {
  constexpr auto recent = 1s;
  if (now - last_quota_check_ < 40ms) return;
  const bool has_recent_count = now - std::exchange(last_quota_check_, now) < recent;
  const auto quota = process_.cpu_quota();
  const auto before =
      std::exchange(times_throttled_, quota ? std::optional(quota->times_throttled) : std::nullopt);
  if (!quota) return;
  if (before && has_recent_count && quota->times_throttled > *before) last_throttled_ = now;
  if (last_throttled_ && now - *last_throttled_ < recent)
    context_.emit(now, trace::Throttled{quota->description});
}

}  // namespace loopscope::probes
