#pragma once

#include <map>

#include "probes/backends/backend.hpp"

namespace loopscope::probes::ptrace {

/// Tells which sleeping threads have run, by the scheduler's count of their turns on a CPU. That is one read
/// for each, where a reading of its loop takes a dozen.
class Alarms {
 public:
  /// False on a kernel that keeps no such count.
  bool set(trace::ThreadId thread);
  void clear(trace::ThreadId thread) { alarms_.erase(thread); }
  /// Gives a RECORD_ALARM for each turn since the last call, up to two for a thread.
  void read(const RecordReader& reader);

 private:
  struct Alarm {
    Descriptor file;
    std::uint64_t turns = 0;
  };

  std::map<trace::ThreadId, Alarm> alarms_;
  Instant last_read_;
};

}  // namespace loopscope::probes::ptrace
