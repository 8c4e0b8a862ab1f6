#pragma once

#include <optional>

#include "probes/process/modules.hpp"
#include "probes/runtimes/node/hooks.h"
#include "probes/runtimes/node/pending_jobs.hpp"
#include "probes/runtimes/v8/code_layout.hpp"
#include "probes/runtimes/v8/heap.hpp"
#include "probes/runtimes/v8/heap_size.hpp"
#include "probes/runtimes/v8/object_layout.hpp"

namespace loopscope::probes::node {

/// What one file of Node tells by itself: V8's layout, and some of Node's own offsets.
struct Binary {
  /// Throws Error, naming what is missing.
  explicit Binary(const ElfFile& elf);

  v8::Layout layout;
  std::optional<v8::CodeLayout> code_layout;
  std::string code_layout_problem;  ///< why that is empty
  std::optional<v8::ObjectLayout> object_layout;
  std::string object_layout_problem;
  v8::HeapSizeReader heap_size;
  std::optional<int> async_ids;  ///< in the Environment, the pointer to them
};

/// That, with what only a process that has started can tell.
struct Build {
  /// Throws Error, naming what is missing.
  Build(const Module& module, const Memory& memory);

  const Binary& binary;
  const v8::Layout& layout = binary.layout;
  const std::optional<v8::CodeLayout>& code_layout = binary.code_layout;
  std::optional<JobListLayout> jobs;
  Address platform_worker;  ///< the function that V8's background threads run
  std::uint64_t platform_worker_size = 0;
  Address atomics_wait;  ///< the function under Atomics.wait, in V8 7
  std::uint64_t atomics_wait_size = 0;
  Address worker_vtable;  ///< the first word of a node::worker::Worker
  int environment_slot;
};

struct AsyncIds {
  double running;
  double trigger;
  double newest;
};

/// What one thread's JavaScript keeps outside the heap, where nothing moves.
struct Environment {
  Address address;
  Address isolate;
  Address microtask_queue;
  Address async_ids;       ///< an AsyncIds
  Address timer_callback;  ///< a handle to processTimers
  Address immediate_count;
  Address timer_count;
  Address microtask_count;
  node_addresses addresses{};
};

/// `handle` is any libuv handle that lies inside the node::Environment. Each step is checked against the
/// live process, so this is empty until Node has finished setting up.
std::optional<Environment> find_environment(const Memory& memory, const Build& build, Address handle);
/// Fills in the counts of timers and immediates, which find_environment misses while the collector moves
/// them.
void find_counters(const Memory& memory, const v8::Layout& layout, Environment& environment);

}  // namespace loopscope::probes::node
