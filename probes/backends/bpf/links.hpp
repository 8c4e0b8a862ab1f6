// Attaches eBPF programs. A link lives only as long as its descriptor, so a tracer that dies leaves none.
#pragma once

#include <span>
#include <vector>

#include "probes/runtimes/runtime.hpp"
#include "trace/descriptor.hpp"

struct perf_event_attr;

namespace loopscope::probes::bpf {

/// They close in the background.
class Links {
 public:
  Links() = default;
  Links(Links&&) = default;
  Links& operator=(Links other) noexcept {
    links_.swap(other.links_);
    return *this;
  }
  ~Links();

  void add(Descriptor link) { links_.push_back(std::move(link)); }

 private:
  std::vector<Descriptor> links_;
};

/// BPF_TRACE_UPROBE_MULTI, which is newer than the headers that loopscope builds with.
inline constexpr int batch_attach_type = 48;

/// Whether one link can hold all of a file's probes, and fire them in every thread of one process.
bool kernel_has_batch_uprobes();

/// For perf_event_open. Throws Error on a kernel without uprobes.
std::uint32_t uprobe_event_type();

/// Both throw Error. The probes fire only in `pid`.
Links attach_as_batch(int program, pid_t pid, std::span<const Probe> probes);
Links attach_one_by_one(int program, pid_t pid, std::span<const Probe> probes);

/// For one thread. Sets errno when it fails.
Descriptor open_perf_event(perf_event_attr attributes, pid_t tid);
/// Runs the program each time that the thread leaves its CPU. Sets errno when it fails.
Descriptor attach_to_switches(int program, pid_t tid);
/// Runs the program each time that the thread has had `period` of CPU. Sets errno when it fails.
Descriptor attach_to_cpu_clock(int program, pid_t tid, trace::Duration period);
/// The next run comes a whole `period` from now.
void change_period(const Descriptor& clock, trace::Duration period);
/// For an event that one of those has attached to, or an empty descriptor.
void set_enabled(const Descriptor& event, bool is_enabled);

}  // namespace loopscope::probes::bpf
