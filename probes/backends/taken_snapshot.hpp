#pragma once

#include <functional>
#include <optional>

#include "probes/backends/bpf/records.h"
#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes {

inline Instant time_of(const record& hit) { return Instant(trace::Duration(hit.time_ns)); }

/// A snapshot as either backend hands it over.
struct TakenSnapshot {
  record head{};
  job_facts job{};  ///< that is being submitted, for RECORD_JOB_ORIGIN
  /// A running total of the time that the thread's snapshots stand for, since they were started.
  trace::Duration clock{};
  std::optional<int> ready_fd;  ///< the thread's poll has just returned this descriptor
  Snapshot snapshot;
};

using SnapshotReader = std::function<void(TakenSnapshot)>;

}  // namespace loopscope::probes
