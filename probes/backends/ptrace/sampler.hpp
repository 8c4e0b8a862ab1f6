#pragma once

#include <memory>

#include "probes/backends/taken_snapshot.hpp"

namespace loopscope::probes::ptrace {

/// Takes the snapshots of running threads that eBPF would take, by stopping each for a moment.
class Sampler {
 public:
  struct Order {
    trace::Duration period{};  ///< on average
    loop_addresses addresses{};
    bool is_profile = false;   ///< the loop is neither held nor spinning
    bool is_spinning = false;  ///< so that its time in the kernel is known to go on polls
  };
  struct Inbox;

  /// Samples one thread until it is destroyed. It has a thread of its own, since a stop can be long in
  /// coming.
  class Task {
   public:
    Task(std::shared_ptr<Inbox> inbox, trace::ThreadId thread, const Order& order);
    ~Task();
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    void change(const Order& order);
    /// Odd while the thread is being stopped, and never the same again afterwards.
    std::uint64_t stop_mark() const;
    /// How long its recent stops have lasted, on average.
    trace::Duration usual_stop() const;

    struct Shared;

   private:
    std::shared_ptr<Shared> shared_;
  };

  /// The shortest period that is worth its stops in a stall.
  static constexpr std::chrono::milliseconds least_period{5};

  Sampler();
  std::unique_ptr<Task> start(trace::ThreadId thread, const Order& order) {
    return std::make_unique<Task>(inbox_, thread, order);
  }
  /// Becomes readable when a snapshot has arrived.
  int snapshot_descriptor() const;
  void read_snapshots(const SnapshotReader& reader);
  std::uint64_t lost_snapshots() const;
  /// A process whose thread could not be stopped, once for each time.
  std::optional<trace::ThreadId> take_refusal();

 private:
  std::shared_ptr<Inbox> inbox_;
};

}  // namespace loopscope::probes::ptrace
