#pragma once

#include <map>

#include "probes/process/duty_cycle.hpp"
#include "probes/runtimes/epoll/descriptors.hpp"
#include "probes/runtimes/native_runtime.hpp"

namespace loopscope::probes::epoll {

/// A loop of unknown make, seen only through its epoll descriptor.
/// docs/internals/probes.md says what counts as one.
class EpollRuntime : public NativeRuntime {
 public:
  using NativeRuntime::NativeRuntime;

  trace::ProcessFound describe() const override { return {process().command_line(), "epoll"}; }
  bool is_provisional() const override { return true; }
  std::vector<Probe> probes(trace::Detail /*detail*/) const override { return {}; }
  std::unique_ptr<LoopReader> find_loop(pid_t tid) override;
  std::unique_ptr<LoopReader> open_loop(pid_t tid, Address loop) override;
  std::optional<trace::PoolSampled> read_pool(Instant /*now*/) override { return std::nullopt; }

  /// The epoll descriptor that the thread is asleep on.
  std::optional<int> awaited_by(pid_t tid) const;
  /// Asked while the thread is away from its poll. False once that no longer means that a loop is held.
  bool is_still_loop(pid_t tid, int fd);
  void release(int fd) { sets_[fd].owner = 0; }
  /// For a thread that has not yet been seen to wait: whether it may still be loading its program.
  virtual bool may_be_starting(pid_t /*tid*/) const { return false; }

 protected:
  /// A loop that has been held since before the tracing began, or is too busy to be caught asleep.
  virtual std::optional<int> find_held_loop(pid_t tid);
  /// Notes who waits on what. Gives the only thread that is not parked, or the main one if all of them are.
  std::optional<pid_t> survey_threads();
  /// The descriptors that could be the thread's loop, since they are no other thread's. The lowest first.
  std::vector<int> unclaimed_sets(pid_t tid);
  /// Whether the thread has been seen to wait on any, or is traced as a loop.
  bool has_set(pid_t tid) const;
  Descriptors& descriptors() const { return process().descriptors(); }

 private:
  static constexpr DutyCycle::Rest rest{.per_cost = 100};

  /// What is known of one epoll descriptor.
  struct Set {
    pid_t owner = 0;   ///< the thread that is traced as its loop
    pid_t waiter = 0;  ///< the last that was seen asleep on it
    bool is_shared = false;
    bool is_empty = true;
    std::optional<EpollEntry> standing;
    DutyCycle listings{rest};
    int waits = 0;
    trace::Duration waiter_ran{};  ///< tells one wait from the next
  };

  Set& examine(int fd);
  void saw_waiting(pid_t tid, int fd);
  bool is_loop_of_waiter(pid_t tid, int fd);
  bool is_inherited(int fd, const EpollEntry& standing) const;

  std::map<int, Set> sets_;
  DutyCycle surveys_{rest};
  std::optional<pid_t> active_;  ///< as of the last survey
  Instant active_since_;
};

std::unique_ptr<Runtime> recognise(const Program& program);

}  // namespace loopscope::probes::epoll
