#pragma once

#include <optional>

#include "probes/process/modules.hpp"
#include "probes/runtimes/v8/heap.hpp"

namespace loopscope::probes::node {

/// How Node lists the requests that it has given to libuv, as it tells debuggers.
struct JobListLayout {
  /// Empty if this build does not tell.
  static std::optional<JobListLayout> of(const Module& module, const Memory& memory);

  std::uint64_t head = 0;      ///< in the Environment, a link that closes the ring
  std::uint64_t previous = 0;  ///< in a link
  std::uint64_t link = 0;      ///< in a request
  std::uint64_t handle = 0;    ///< in a request, to its JavaScript object
};

/// The function that the newest request will call back. It is no object for one that settles a promise.
v8::Value newest_job_callback_in(const v8::Heap& heap, const JobListLayout& layout, Address environment);

}  // namespace loopscope::probes::node
