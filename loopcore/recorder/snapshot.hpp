// What the recorder's parts share.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "loopcore/journal.hpp"

namespace loopcore::recording {

namespace trace = loopscope::trace;

inline constexpr std::chrono::milliseconds sample_interval(10);

/// What the watchdog saw at one moment.
struct Snapshot {
  struct Observation {
    std::int32_t tid = 0;  ///< of a loop, or zero for the pool
    trace::Payload payload;
  };

  std::uint64_t time_ns = 0;
  std::vector<journal::LoopView> loops;
  std::vector<Observation> observations;
  bool follows_gap = false;  ///< records were lost, so the loops have to be found anew
};

/// Zero if `from_ns` is the later, as a time that another thread has just published can be.
inline trace::Duration time_between(std::uint64_t from_ns, std::uint64_t to_ns) {
  return trace::Duration(to_ns > from_ns ? to_ns - from_ns : 0);
}

/// All that the recorder knows of a stack: the place where a callback or a job was handed to the loop.
inline trace::Stack stack_at(std::string_view function, std::string_view file, std::uint32_t line) {
  return {{.function = std::string(trace::loopcore_abi::short_function_name(function)),
           .file = std::string(file),
           .line = line,
           .owner = trace::Frame::Owner::user,
           .native = true}};
}

}  // namespace loopcore::recording
