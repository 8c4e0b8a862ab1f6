#pragma once

#include "probes/process/duty_cycle.hpp"
#include "probes/runtimes/libuv/running_jobs.hpp"
#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes::libuv {

/// Reads the thread pool's own counters and queues.
class Pool {
 public:
  explicit Pool(const Library& library) : library_(library) {}
  std::optional<trace::PoolSampled> read(Instant now);

 private:
  struct WaitingJob {
    Address item;
    std::uint64_t identity = 0;
    Instant first_seen;
    std::string kind;
  };
  using Line = std::vector<WaitingJob>;  ///< the next to run comes first

  Line walk(const Memory& memory, Address list) const;
  void refresh(Line& line, Address list, Instant now) const;
  void refresh_lines(Instant now);
  std::vector<trace::JobCount> running_kinds(const trace::PoolSampled& pool, Instant now);

  const Library& library_;
  Line fast_;
  Line slow_;
  DutyCycle walks_{{.per_cost = 50, .most = std::chrono::seconds(2)}};
  RunningJobs running_{library_};
  DutyCycle searches_{{.per_cost = 200, .most = std::chrono::seconds(1)}};
  DutyCycle thread_readings_{{.per_cost = 200, .least = std::chrono::milliseconds(40)}};
  trace::PoolSampled last_;
};

}  // namespace loopscope::probes::libuv
