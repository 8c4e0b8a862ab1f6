#include <fmt/format.h>

#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

/// The kind of job that held the threads longest. Empty when it is not known.
std::string holder_of(const PoolEvidence& pool) {
  return pool.running.empty() || pool.running.front().kind == unknown_job_kind ? ""
                                                                               : pool.running.front().kind;
}

/// Names the kinds of job that waited, but not while the queue was at its deepest.
std::string other_waiters(const std::vector<JobCount>& deepest, const std::vector<JobCount>& waiting) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string_view> kinds;
  for (const auto& [kind, count] : waiting) {
    if (kind != unknown_job_kind && std::ranges::count(deepest, kind, &JobCount::kind) == 0 &&
        kinds.size() < most_named)
      kinds.emplace_back(kind);
  }
  return kinds.empty() ? "" : fmt::format(" At other moments, {} waited too.", fmt::join(kinds, " and "));
}

std::string saturation_cause(const PoolEvidence& evidence) {
  const std::uint32_t size = evidence.size.value_or(0);
  if (evidence.slow_io_limit) {
    return fmt::format("DNS lookups may use only {} of the {} threads, and the others were not all busy",
                       size - size / 2, size);
  }
  const std::string threads = size > 2    ? fmt::format("all {} threads were", size)
                              : size == 2 ? "both threads were"
                              : size == 1 ? "the only thread was"
                                          : "every thread was";
  std::string cause = threads + " busy";
  if (const std::string holder = holder_of(evidence); !holder.empty())
    cause += (evidence.running.size() > 1 ? ", mostly with " : " with ") + holder;
  if (const auto& blocked = evidence.blocked)
    cause += fmt::format(", asleep in {}{}", blocked->syscall,
                         blocked->object.empty() ? "" : " on " + blocked->object);
  return cause;
}

/// Measured, except in a recording that was made without the threads' CPU times.
bool is_bound_by_cpu(const PoolEvidence& pool, std::string_view holder) {
  constexpr double most = 2.0 / 3;
  return pool.on_cpu ? *pool.on_cpu + pool.waiting_for_cpu.value_or(0) >= most : is_cpu_bound_job(holder);
}

std::string cpu_bound_advice(const PoolEvidence& pool, const std::string& jobs, const Vocabulary& runtime) {
  constexpr double contended = 0.15;
  const std::string limit =
      fmt::format("Limit how many {} run at once, so that a thread stays free for other work.", jobs);
  if (const double waiting = pool.waiting_for_cpu.value_or(0); waiting >= contended) {
    return fmt::format(
        "{} They are bound by the CPU, and already wait for one {} of their time, so more threads would "
        "only slow the loop. To run more of them, add cores.",
        limit, share_text(waiting));
  }
  return fmt::format("{} They are bound by the CPU, so a larger {} speeds them up only if cores are idle.",
                     limit, runtime.pool_size);
}

std::string saturation_advice(const PoolEvidence& pool, const Vocabulary& runtime) {
  if (pool.slow_io_limit) {
    return fmt::format("{}, or start the process with a larger {}: lookups get half of it.",
                       runtime.fewer_lookups, runtime.pool_size);
  }
  const std::string holder = holder_of(pool);
  const std::string jobs = holder.empty() ? "jobs" : holder + " jobs";
  if (pool.blocked && pool.blocked->object == gil_object) {
    return fmt::format(
        "The {} compute in Python, and only one thread can at a time, so more threads would not help. Run "
        "them in {}.",
        jobs, runtime.off_loop);
  }
  if (is_bound_by_cpu(pool, holder)) return cpu_bound_advice(pool, jobs, runtime);
  if (pool.blocked && pool.blocked->syscall == "futex") {
    return fmt::format(
        "Limit how many {} run at once. They wait for a lock or for threads of their own, so a larger {} may "
        "only add to the contention.",
        jobs, runtime.pool_size);
  }
  const std::string advice = fmt::format(
      "Start the process with a larger {}, or limit how many {} run at once.", runtime.pool_size, jobs);
  if (pool.blocked &&
      (pool.blocked->syscall.starts_with("open") || pool.blocked->syscall.starts_with("read"))) {
    return advice +
           " A FIFO, a pipe or a terminal holds its thread until the other end acts, so open those with "
           "O_NONBLOCK and let the loop poll them. For a plain file, look at the disk or mount behind it.";
  }
  return holder.starts_with("fs.") ? advice + " If each call is slow, look at the disk or mount behind it."
                                   : advice;
}

}  // namespace

Wording word_pool_saturation(const Finding& finding, const StallEvidence& /*evidence*/,
                             const Vocabulary& runtime) {
  const PoolEvidence pool = finding.pool.value_or(PoolEvidence{});
  const std::vector<JobCount>& deepest = pool.deepest.empty() ? pool.waiting : pool.deepest;
  // A sampled wait can reach a moment further back than the backlog's own start.
  return {fmt::format("Up to {}{} waited for a pool thread, the longest for {}{}: {}.{}",
                      counted(pool.max_queue_depth, "job"), jobs_by_kind(deepest, pool.max_queue_depth),
                      finding.held_before ? "at least " : "",
                      duration_text(std::min(pool.max_wait, finding.length())), saturation_cause(pool),
                      other_waiters(deepest, pool.waiting)),
          saturation_advice(pool, runtime)};
}

}  // namespace loopscope::trace
