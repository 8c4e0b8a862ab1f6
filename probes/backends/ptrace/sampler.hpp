#pragma once

#include <memory>

#include "probes/backends/backend.hpp"

namespace loopscope::probes::ptrace {

/// Takes the snapshots of running threads that eBPF would take, by stopping each for a moment.
class Sampler {
 public:
  struct Order : SamplingOrder {
    loop_addresses addresses{};
  };
  struct Inbox;

  /// Samples one thread until it is destroyed. It has a thread of its own, since a stop can be long in
  /// coming.
  class Task {
   public:
    explicit Task(const Order& order);
    ~Task();
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    void change(const Order& order);
    /// Odd while the thread is being stopped, and never the same again afterwards.
    std::uint64_t stop_count() const;

    struct Shared;

   private:
    friend Sampler;

    std::shared_ptr<Shared> shared_;
  };

  Sampler();
  /// Null, and a counted loss, if no thread can be had.
  std::unique_ptr<Task> start(trace::ThreadId thread, const Order& order);
  /// Becomes readable when a snapshot has arrived.
  int snapshot_descriptor() const;
  void read_snapshots(const SnapshotReader& reader);
  std::uint64_t lost_snapshots() const;

 private:
  std::shared_ptr<Inbox> inbox_;
};

}  // namespace loopscope::probes::ptrace
