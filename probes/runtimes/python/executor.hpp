#pragma once

#include "probes/runtimes/python/interpreter.hpp"
#include "probes/runtimes/python/work_queue.hpp"

namespace loopscope::probes::python {

/// Reads a loop's default executor, if that is a ThreadPoolExecutor.
class Executor {
 public:
  explicit Executor(const Interpreter& interpreter)
      : interpreter_(interpreter), objects_(interpreter.objects()), queue_(interpreter.layout()) {}

  std::optional<trace::PoolSampled> read(Address executor, Instant now);
  /// Who awaits some of the jobs that the last readings found in a full pool.
  std::vector<trace::JobOrigin> take_origins() { return std::exchange(origins_, {}); }

 private:
  struct Worker {
    std::optional<pid_t> tid;
    Address job;  ///< the variable that holds the job that it runs
  };

  void find_workers(Address queue);
  std::string kind_of(const Objects& objects, Address job) const;
  std::vector<trace::JobCount> kinds_of(std::span<const Address> jobs) const;
  void add_origins(std::span<const Address> jobs);
  void add_threads(trace::PoolSampled& pool) const;

  const Interpreter& interpreter_;
  Objects objects_;
  Address executor_;
  WorkQueue queue_;
  std::map<Address, Worker> workers_;  ///< by thread state
  DutyCycle worker_searches_{{.per_cost = 20}};
  DutyCycle namings_{{.per_cost = 100}};
  trace::PoolSampled named_;  ///< as of the last of those
  std::vector<trace::JobOrigin> origins_;
};

}  // namespace loopscope::probes::python
