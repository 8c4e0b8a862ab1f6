#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "probes/process/elf/elf_file.hpp"
#include "probes/runtimes/libuv/layout.h"
#include "trace/event.hpp"

namespace loopscope::probes::libuv {

struct WatcherKind {
  std::string_view function;
  std::string_view label;
};

/// The handlers that the poll phase calls. A probe reports the index.
inline constexpr std::array<WatcherKind, 7> watcher_kinds{{{"uv__stream_io", "stream"},
                                                           {"uv__server_io", "accept"},
                                                           {"uv__udp_io", "udp"},
                                                           {"uv__poll_io", "poll handle"},
                                                           {"uv__async_io", "wake-up"},
                                                           {"uv__signal_event", "signal"},
                                                           {"uv__inotify_read", "file watch"}}};

/// Where one build of libuv has the functions and variables that it does not export.
struct Internals {
  using Item = std::optional<Symbol>;

  unsigned version = 0;       ///< 0x012e00 for 1.46.0
  bool is_recovered = false;  ///< from the code, for want of symbols
  Item run, timers, idle, prepare, poll, check;
  Item queue_work, submit, worker, work_done;
  Item thread_count, idle_threads, slow_io_running, queue, slow_io_queue;
  std::array<Item, watcher_kinds.size()> watchers;
  std::optional<LinkAddress> default_loop_pointer;
  std::uint8_t loop_padding = 0;  ///< by how much this build's mutex is larger than LOOP_MUTEX_SIZE

  /// Where this build has a field of the loop.
  int in_loop(libuv_layout field) const { return field + (field >= LOOP_POOL_WAKEUP ? loop_padding : 0); }
  /// Of iterations and of ready descriptors, from 1.45.
  bool has_counters() const { return version >= 0x012d00; }
  bool runs_timers_last() const { return version >= 0x012d00; }
  /// Of the phases that always have a function of their own, those that were found.
  std::vector<std::pair<trace::Phase, Symbol>> phase_functions() const;
};

/// By their symbols, or from the code where the file is stripped of those.
Internals find_internals(const ElfFile& elf);

}  // namespace loopscope::probes::libuv
