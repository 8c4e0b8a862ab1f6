// What `inspect` finds in a process, with what no event carries: the things that keep it alive.
#pragma once

#include <set>

#include "trace/analysis/status.hpp"

namespace loopscope::trace {

/// What the kernel knows of a TCP connection.
struct Connection {
  std::optional<bool> is_outbound;
  Duration silent_for{};       ///< since data last went either way
  bool has_sent_last = false;  ///< so it is the peer's turn
};

/// Empty when it is not known.
inline std::string direction_text(const Connection& connection) {
  return !connection.is_outbound ? "" : *connection.is_outbound ? "outbound" : "inbound";
}

/// An HTTP request that is not yet answered.
struct OpenRequest {
  Request request;
  std::optional<Duration> age;  ///< at least this
};

/// A coroutine that a loop runs, and that is not done.
struct Task {
  std::string name;
  bool is_running = false;
  Stack stack;  ///< where it waits; empty while it runs
};

/// Something that keeps a loop from ending.
struct Keeper {
  std::string kind;         ///< "timer", "immediate", "request", or the runtime's name for a type of handle
  std::string description;  ///< such as its address or path; may be empty
  std::uint64_t count = 1;
  std::optional<Duration> due_in;  ///< negative when it is overdue
  std::optional<Duration> repeat;
  std::optional<Frame> callback;
  std::optional<Connection> connection;
};

/// What is known of the one instant that a core holds.
struct CoreDump {
  struct BusyLoop {
    Activity activity = Activity::native;
    std::optional<Blocked> blocked;
    std::optional<Culprit> culprit;  ///< empty for a stack that is all runtime
    bool is_between_ticks = false;   ///< so the culprit is not on the stack: it is the next tick's function
    std::optional<Request> request;
    std::string task;
    std::optional<NamedThread> gil_holder;  ///< whose stack the loop then has
  };

  std::string path;
  std::string signal;                       ///< that ended the process; empty if it was dumped alive
  std::map<ThreadId, BusyLoop> busy_loops;  ///< those that were not waiting for events
};

struct Inspection {
  Status status;
  std::vector<Finding> findings;                    ///< ongoing or not
  std::map<ThreadId, std::vector<Keeper>> keepers;  ///< of the loops whose runtime reveals them
  std::map<ThreadId, Stack> busy_stacks;            ///< where each loop's time went, if it used any
  std::set<std::int32_t> stopped;                   ///< processes that a signal has stopped
  /// Likewise of the loops whose runtime reveals them, the oldest first.
  std::map<ThreadId, std::vector<OpenRequest>> requests;
  std::map<ThreadId, std::vector<Task>> tasks;  ///< likewise, in no order
  std::optional<CoreDump> core;                 ///< empty for a running process

  /// Null unless the loop is stuck now.
  const Finding* stall_of(ThreadId thread) const {
    for (const Finding& finding : findings) {
      if (finding.thread == thread && finding.ongoing && is_stall(finding.kind)) return &finding;
    }
    return nullptr;
  }

  /// Where the loop is stuck, or else where it is busy. Empty for an idle one.
  Stack stack_of(ThreadId thread) const {
    if (const Finding* stall = stall_of(thread)) return stall->stack();
    const auto busy = busy_stacks.find(thread);
    return busy != busy_stacks.end() ? busy->second : Stack{};
  }

  /// In a core, what the loop was doing. Null if it was waiting for events.
  const CoreDump::BusyLoop* busy_in_core(ThreadId thread) const {
    return core && core->busy_loops.contains(thread) ? &core->busy_loops.at(thread) : nullptr;
  }
};

}  // namespace loopscope::trace
