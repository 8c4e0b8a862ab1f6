// The thread pool that all loops share. It starts with its first job, and has UV_THREADPOOL_SIZE threads:
// 4 by default, and 1024 at most.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "loopcore/loop.hpp"
#include "loopcore/result.hpp"

namespace loopcore {

struct PoolStats {
  std::uint32_t size = 0;  ///< zero until the pool is first used
  std::uint32_t busy = 0;
  std::uint32_t queued = 0;
  std::uint64_t finished = 0;
  std::uint64_t cancelled = 0;
  Duration total_wait{};  ///< in the queue, by the jobs that have started
  Duration longest_wait{};
  Duration total_run{};
};

/// May be called from any thread.
PoolStats pool_stats();

/// Names jobs in traces. It has to be a literal, because a tracer reads it from the program's file.
struct JobKind {
  consteval JobKind(const char* literal, bool is_slow_io = false) : name(literal), slow_io(is_slow_io) {}
  const char* name;
  bool slow_io;  ///< such jobs hold half the threads at most, rounded up
};

namespace detail {

class Mailbox;

class Job : public Resource {
 public:
  enum class Stage : std::uint8_t { queued, running, finished, cancelled };

  Job(JobKind job_kind, Location origin) : kind(job_kind), where(origin) {}

  Ticket submit(Loop& loop);
  bool cancel() final;
  void close() final;
  /// On a pool thread.
  virtual void work() noexcept = 0;
  /// Takes the job out of its loop, and calls back if that is still wanted.
  void finish(bool calls_back);

  const JobKind kind;
  const Location where;
  // The pool's mutex guards the rest until the job is back with its loop.
  Stage stage = Stage::queued;
  std::uint64_t submitted_ns = 0;
  Mailbox* mailbox = nullptr;
  Job* previous = nullptr;
  Job* next = nullptr;

 protected:
  virtual void call_back() = 0;
  virtual void drop_functions() = 0;
  static std::exception_ptr cancellation();

 private:
  bool unwanted_ = false;
};

template <class Work, class T>
class WorkJob final : public Job {
 public:
  WorkJob(JobKind job_kind, Work task, Function<void(Result<T>)> done, Location origin)
      : Job(job_kind, origin), work_(std::move(task)), done_(std::move(done)) {}

 private:
  void work() noexcept override { result_.emplace(Result<T>::of(*work_)); }

  void call_back() override {
    Result<T> result = result_ ? std::move(*result_) : Result<T>::failure(cancellation());
    if (done_) {
      done_(std::move(result));
    } else if (result_) {
      result.value();  // With no callback to take it, a failure is uncaught.
    }
  }

  void drop_functions() override {
    work_.reset();
    result_.reset();
    done_ = {};
  }

  std::optional<Work> work_;
  Function<void(Result<T>)> done_;
  std::optional<Result<T>> result_;
};

}  // namespace detail

/// The callback of a job, which runs in the poll phase. A Resolver<T> will do.
template <class T>
using Done = Function<void(Result<T>)>;

/// Runs `work` on the pool, where it must not touch the loop. `done` gets what it returned or threw.
template <class Work>
Ticket queue_work(Loop& loop, JobKind kind, Work work, Done<std::invoke_result_t<Work&>> done,
                  Location where = Location::current()) {
  using Job = detail::WorkJob<Work, std::invoke_result_t<Work&>>;
  return detail::Ref(new Job(kind, std::move(work), std::move(done), where))->submit(loop);
}

template <std::invocable Work>
Ticket queue_work(Loop& loop, Work work, Done<std::invoke_result_t<Work&>> done,
                  Location where = Location::current()) {
  return queue_work(loop, JobKind("work"), std::move(work), std::move(done), where);
}

}  // namespace loopcore
