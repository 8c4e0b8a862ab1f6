#pragma once

#include <array>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "trace/analysis/state/context.hpp"
#include "trace/analysis/state/histogram.hpp"

namespace loopscope::trace {

/// The jobs that wait for a thread at one instant.
struct Backlog {
  std::uint64_t depth = 0;
  Time since{};        ///< when the job that has been held up longest was submitted
  Duration held_up{};  ///< how long that job has had no thread that it may use
  ThreadId submitter;
  bool slow_io_limit = false;  ///< only the limit on slow I/O keeps jobs from idle threads
  bool estimated = false;
};

/// One process's thread pool. Job events make the exact part of its state. PoolSampled adds only what they
/// cannot show: the size, and the "unseen" jobs, which were there before job events began to arrive.
class PoolState {
 public:
  using KindCounts = std::map<std::string, std::uint32_t>;
  static constexpr std::size_t max_kinds = 256;
  static constexpr std::size_t max_jobs = 1 << 17;
  static constexpr std::size_t max_threads = 1024;  ///< no known pool has more

  explicit PoolState(const Context& context) : context_(context) {}

  /// Moves the clock on. The events below happen at the time last given here.
  void advance(Time now);
  void on(ThreadId thread, const JobSubmitted& event);
  void on(ThreadId thread, const JobStarted& event);
  void on(ThreadId thread, const JobFinished& event);
  void on(ThreadId thread, const JobCallbackBegan& event);
  void on(ThreadId thread, const PoolSampled& event);
  void forget_jobs();
  void restart_figures(Time now);

  Time now() const { return now_; }
  std::optional<std::uint32_t> size() const { return size_; }
  bool is_idle() const { return fast_.depth() + slow_.depth() + fast_.busy() + slow_.busy() == 0; }
  Backlog backlog() const;
  KindCounts waiting_kinds() const;
  KindCounts running_kinds() const;
  /// Jobs that were counted but not timed, or timed under "other", for want of room.
  std::uint64_t jobs_dropped() const { return jobs_dropped_; }
  PoolReport report(Time now) const;
  PoolStatus status(Time now) const;

 private:
  struct Work {
    std::uint64_t count = 0;
    std::uint64_t cancelled = 0;
    std::uint32_t waiting = 0;
    std::uint32_t running = 0;
    Histogram wait, run, delivery;
  };
  struct Waiting {
    Time submitted{};
    Duration held_up_before{};  ///< the lane's clock at submission
    ThreadId submitter;
  };
  /// Slow I/O queues apart from other work.
  struct Lane {
    std::list<Waiting> waiting;
    std::uint32_t running = 0;
    std::uint32_t unseen_waiting = 0;
    std::uint32_t unseen_running = 0;
    Duration held_up{};  ///< a clock that runs while the lane has jobs and no thread for them

    std::uint64_t depth() const { return waiting.size() + unseen_waiting; }
    std::uint32_t busy() const { return running + unseen_running; }
  };
  struct Job {
    Work* work = nullptr;
    bool slow_io = false;
    std::uint64_t serial = 0;  ///< ids are used again, and this is not
    std::optional<std::list<Waiting>::iterator> place;
    std::optional<Time> finished;
  };
  struct Run {
    JobId id = 0;
    Job job;
    Time started{};
  };
  struct Thread {
    std::optional<Run> run;
    bool between_jobs = false;  ///< it finished one while another waited, so it is not idle
  };

  Lane& lane_of(const Job& job) { return job.slow_io ? slow_ : fast_; }
  Work& work_named(const std::string& kind);
  Thread* thread_of(ThreadId id, bool was_busy);
  void leave_queue(Job& job);
  void release(Thread& thread);
  void idle_threads_between_jobs();
  void settle();
  bool full() const;
  bool slow_io_capped() const;
  bool held_up() const;
  bool work_available() const;

  const Context& context_;
  Time now_{};
  std::map<std::string, Work> work_;
  std::unordered_map<JobId, Job> jobs_;
  std::map<std::int32_t, Thread> threads_;
  Lane fast_, slow_;
  std::uint32_t between_jobs_ = 0;
  Time last_handover_{};
  std::uint64_t last_serial_ = 0;
  std::uint64_t jobs_dropped_ = 0;

  std::optional<std::uint32_t> size_;
  PoolSampled sample_;
  Time sampled_at_{};
  Duration unseen_held_up_{};
  // Once a sample agrees with the job events, later differences are only races between the two.
  bool queue_known_ = false;
  bool threads_known_ = false;

  std::uint64_t max_depth_ = 0;
  std::uint32_t max_busy_ = 0;
  Duration saturated_{};
  bool estimated_ = false;
};

}  // namespace loopscope::trace
