// What a recorder inside the process reads: every thread's markers, and the state of every loop.
// All of it may be called from any thread. It is no part of the library's stable interface.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "loopcore/function.hpp"
#include "trace/loopcore_abi.hpp"

namespace loopcore::journal {

/// The USDT probes of trace/loopcore_abi.hpp, with the same arguments, and three more.
enum class Marker : std::uint8_t {
  run,
  phase,
  polled,
  timer,
  depth,
  callback,
  callback_end,
  drain,
  drain_end,
  job_submit,
  job_start,
  job_finish,
  job_callback,
  job_callback_end,
  loop_made,       ///< (LoopStatus*), which only identifies the loop: it may be gone
  loop_destroyed,  ///< likewise
  job_origin,      ///< (line, file, function), after the job_submit of a job that leaves no thread free
};

struct Record {
  std::uint64_t time_ns;  ///< CLOCK_MONOTONIC
  Marker marker;
  std::uint64_t first;
  std::uint64_t second;
  std::uint64_t third;
};

/// The literal that an argument points to.
inline std::string_view text_of(std::uint64_t argument) {
  return reinterpret_cast<const char*>(argument);  // NOLINT(performance-no-int-to-ptr)
}

struct Batch {
  std::int32_t tid = 0;
  std::vector<Record> records;  ///< oldest first
  std::uint64_t dropped = 0;    ///< after the last of `records`, because the ring was full
};

/// How many records a thread's ring holds.
inline constexpr std::size_t ring_capacity = 1 << 17;

/// Discards what an earlier recording left, and switches the journal on. False if it is on already.
bool start();
void stop();
/// Takes what has been written since the last call, also by threads that have ended. A thread with nothing
/// new has no batch. A record's time is read just before it is written, so one may come a drain late.
std::vector<Batch> drain();

struct LoopView {
  std::uint64_t id = 0;                               ///< the argument of run, loop_made and loop_destroyed
  loopscope::trace::loopcore_abi::LoopStatus status;  ///< copied field by field, while the loop runs on
  std::optional<Location> running;                    ///< the callback, tick or microtask
  std::optional<Location> immediate;                  ///< the first that is pending
  std::optional<Location> idle;                       ///< an active idle handle
};

std::vector<LoopView> loops();
loopscope::trace::loopcore_abi::PoolStatus pool();

struct PoolJobs {
  std::vector<loopscope::trace::JobCount> waiting;
  std::vector<loopscope::trace::JobCount> running;
};

/// Counts the pool's jobs by kind. It holds the pool's lock while it walks the queue.
PoolJobs pool_jobs();

}  // namespace loopcore::journal
