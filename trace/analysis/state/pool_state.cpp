#include "trace/analysis/state/pool_state.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

/// A thread that has not taken the next job after this long is not on its way to it.
constexpr Duration max_handover = 20ms;
/// A sample can be this far out of step with the job events.
constexpr Duration sample_interval = 10ms;

std::uint32_t excess(std::uint64_t value, std::uint64_t over) {
  return value > over ? static_cast<std::uint32_t>(value - over) : 0;
}

void take_one(std::uint32_t& first_choice, std::uint32_t& second_choice) {
  std::uint32_t& count = first_choice > 0 ? first_choice : second_choice;
  if (count > 0) --count;
}

void raise_to(PoolState::KindCounts& counts, const std::vector<JobCount>& sampled) {
  for (const auto& [kind, count] : sampled) counts[kind] = std::max(counts[kind], count);
}

}  // namespace

void PoolState::advance(Time now) {
  if (now - last_handover_ > max_handover) idle_threads_between_jobs();
  const Duration elapsed = now - now_;
  now_ = now;
  if (!held_up()) return;
  saturated_ += elapsed;
  unseen_held_up_ += elapsed;
  slow_.held_up += elapsed;
  if (full()) fast_.held_up += elapsed;
}

void PoolState::on(ThreadId thread, const JobSubmitted& event) {
  Work& work = work_named(event.kind);
  ++work.count;
  Job job{.work = &work, .slow_io = event.slow_io, .serial = ++last_serial_};
  Lane& lane = lane_of(job);
  const auto earlier = jobs_.find(event.job);
  if (earlier != jobs_.end()) leave_queue(earlier->second);
  if (earlier != jobs_.end() || jobs_.size() < max_jobs) {
    job.place = lane.waiting.insert(lane.waiting.end(), {now_, lane.held_up, thread});
    ++work.waiting;
    jobs_.insert_or_assign(event.job, job);
  } else {
    ++jobs_dropped_;
    ++lane.unseen_waiting;
    queue_known_ = false;
  }
  settle();
}

void PoolState::on(ThreadId thread, const JobStarted& event) {
  Job job;
  const auto known = jobs_.find(event.job);
  if (const auto place = known != jobs_.end() ? known->second.place : std::nullopt) {
    known->second.work->wait.add(now_ - (*place)->submitted);
    leave_queue(known->second);
    job = known->second;
  } else {
    job = {.work = &work_named(std::string(unknown_job_kind)),
           .slow_io = fast_.unseen_waiting == 0 && slow_.unseen_waiting > 0};
    take_one(fast_.unseen_waiting, slow_.unseen_waiting);
    queue_known_ = false;
  }
  if (Thread* worker = thread_of(thread, false)) {
    release(*worker);
    worker->run = Run{event.job, job, now_};
    ++job.work->running;
    ++lane_of(job).running;
  }
  last_handover_ = now_;
  settle();
}

void PoolState::on(ThreadId thread, const JobFinished& /*event*/) {
  Thread* worker = thread_of(thread, true);
  if (worker == nullptr) return;
  if (const auto& run = worker->run) {
    run->job.work->run.add(now_ - run->started);
    const auto job = jobs_.find(run->id);
    if (job != jobs_.end() && job->second.serial == run->job.serial) job->second.finished = now_;
  }
  release(*worker);
  if (work_available()) {
    worker->between_jobs = true;
    ++between_jobs_;
  }
  last_handover_ = now_;
}

void PoolState::on(ThreadId /*thread*/, const JobCallbackBegan& event) {
  const auto known = jobs_.find(event.job);
  if (known == jobs_.end()) return;
  Job& job = known->second;
  if (job.place) ++job.work->cancelled;
  if (job.finished) job.work->delivery.add(now_ - *job.finished);
  leave_queue(job);
  jobs_.erase(known);
  settle();
}

void PoolState::on(ThreadId /*thread*/, const PoolSampled& event) {
  if (event.size > 0) size_ = event.size;
  sample_ = event;
  sample_.oldest_wait = bounded(event.oldest_wait);
  sampled_at_ = now_;

  const bool had_unseen = fast_.unseen_waiting > 0 || slow_.unseen_waiting > 0;
  const std::uint32_t waiting =
      queue_known_ ? 0 : excess(event.queued, fast_.waiting.size() + slow_.waiting.size());
  slow_.unseen_waiting = std::min(waiting, excess(event.slow_io_queued, slow_.waiting.size()));
  fast_.unseen_waiting = waiting - slow_.unseen_waiting;

  // A thread that has sent an event is known exactly.
  const std::uint32_t running =
      threads_known_ ? 0
                     : std::min(excess(event.busy, fast_.running + slow_.running + between_jobs_),
                                excess(std::max(event.size, event.busy), threads_.size()));
  slow_.unseen_running = std::min(running, excess(event.slow_io_running, slow_.running));
  fast_.unseen_running = running - slow_.unseen_running;

  const bool is_sampled = context_.sampled() || event.has_no_job_events;
  queue_known_ = waiting == 0 && !is_sampled;
  threads_known_ = running == 0 && !is_sampled;
  if (!had_unseen) unseen_held_up_ = held_up() ? sample_.oldest_wait : 0ns;
  if (is_sampled || (waiting > 0 && sample_.oldest_wait > sample_interval)) estimated_ = true;
  settle();
}

void PoolState::forget_jobs() {
  jobs_.clear();
  threads_.clear();
  fast_ = slow_ = {};
  between_jobs_ = 0;
  queue_known_ = threads_known_ = false;
  for (auto& [kind, work] : work_) work.waiting = work.running = 0;
}

void PoolState::restart_figures(Time now) {
  advance(now);
  for (auto& [kind, work] : work_) work = {.waiting = work.waiting, .running = work.running};
  max_depth_ = fast_.depth() + slow_.depth();
  max_busy_ = fast_.busy() + slow_.busy();
  saturated_ = 0ns;
}

PoolState::Work& PoolState::work_named(const std::string& kind) {
  if (const auto known = work_.find(kind); known != work_.end()) return known->second;
  if (work_.size() < max_kinds) return work_[kind];
  ++jobs_dropped_;
  return work_["other"];
}

PoolState::Thread* PoolState::thread_of(ThreadId id, bool was_busy) {
  if (const auto known = threads_.find(id.tid); known != threads_.end()) return &known->second;
  if (threads_.size() >= max_threads) return nullptr;
  Thread& thread = threads_[id.tid];
  const std::uint32_t silent_threads = excess(size_.value_or(0), threads_.size());
  if (was_busy || fast_.unseen_running + slow_.unseen_running > silent_threads) {
    take_one(fast_.unseen_running, slow_.unseen_running);
  }
  return &thread;
}

void PoolState::leave_queue(Job& job) {
  if (!job.place) return;
  lane_of(job).waiting.erase(*job.place);
  job.place.reset();
  --job.work->waiting;
}

void PoolState::release(Thread& thread) {
  if (thread.between_jobs) --between_jobs_;
  if (thread.run) {
    --thread.run->job.work->running;
    --lane_of(thread.run->job).running;
  }
  thread = {};
}

void PoolState::idle_threads_between_jobs() {
  if (between_jobs_ == 0) return;
  for (auto& [tid, thread] : threads_) thread.between_jobs = false;
  between_jobs_ = 0;
}

void PoolState::settle() {
  if (!work_available()) idle_threads_between_jobs();
  max_depth_ = std::max(max_depth_, fast_.depth() + slow_.depth());
  max_busy_ = std::max(max_busy_, fast_.busy() + slow_.busy());
}

bool PoolState::full() const {
  // Until the size has been read, the threads that have been heard from stand in for it.
  const std::size_t size = size_ ? *size_ : threads_.size();
  return size > 0 && fast_.busy() + slow_.busy() + between_jobs_ >= size;
}

bool PoolState::slow_io_capped() const { return size_ && slow_.busy() >= *size_ - *size_ / 2; }

bool PoolState::held_up() const {
  if (slow_.depth() > 0 && slow_io_capped()) return true;
  return fast_.depth() + slow_.depth() > 0 && full();
}

bool PoolState::work_available() const {
  return fast_.depth() > 0 || (slow_.depth() > 0 && !slow_io_capped());
}

Backlog PoolState::backlog() const {
  Backlog backlog{.depth = fast_.depth() + slow_.depth(),
                  .since = now_,
                  .submitter = {context_.pid, context_.pid},
                  .slow_io_limit = held_up() && !full()};
  const auto consider = [&backlog](Time since, Duration held) {
    if (held < backlog.held_up || (held == backlog.held_up && since > backlog.since)) return false;
    backlog.since = since;
    backlog.held_up = held;
    return true;
  };
  for (const Lane* lane : {&fast_, &slow_}) {
    if (lane->waiting.empty()) continue;
    const Waiting& oldest = lane->waiting.front();
    if (consider(oldest.submitted, lane->held_up - oldest.held_up_before))
      backlog.submitter = oldest.submitter;
  }
  if (fast_.unseen_waiting > 0 || slow_.unseen_waiting > 0) {
    backlog.estimated =
        consider(sampled_at_ - sample_.oldest_wait, std::min(sample_.oldest_wait, unseen_held_up_));
  }
  return backlog;
}

PoolState::KindCounts PoolState::waiting_kinds() const {
  KindCounts counts;
  for (const auto& [kind, work] : work_) {
    if (work.waiting > 0) counts[kind] = work.waiting;
  }
  if (fast_.unseen_waiting > 0 || slow_.unseen_waiting > 0) raise_to(counts, sample_.waiting);
  return counts;
}

PoolState::KindCounts PoolState::running_kinds() const {
  KindCounts counts;
  for (const auto& [kind, work] : work_) {
    if (work.running > 0) counts[kind] = work.running;
  }
  // A job that was queued before tracing began has no kind in its events, but a reading finds it.
  if (const auto unknown = counts.find(std::string(unknown_job_kind)); unknown != counts.end()) {
    for (const auto& [kind, count] : sample_.running) {
      const std::uint32_t named = std::min(excess(count, counts[kind]), unknown->second);
      counts[kind] += named;
      unknown->second -= named;
    }
  }
  if (fast_.unseen_running > 0 || slow_.unseen_running > 0) raise_to(counts, sample_.running);
  return counts;
}

PoolReport PoolState::report(Time now) const {
  PoolReport report{.pid = context_.pid,
                    .size = size_,
                    .max_queue_depth = max_depth_,
                    .max_busy = max_busy_,
                    .saturated = saturated_ + (held_up() ? now - now_ : 0ns),
                    .estimated = estimated_};
  for (const auto& [kind, work] : work_) {
    const bool is_unused = work.count + work.cancelled + work.waiting + work.running == 0 &&
                           work.wait.empty() && work.run.empty() && work.delivery.empty();
    if (is_unused) continue;
    report.work[kind] = {work.count, work.cancelled, work.wait.distribution(), work.run.distribution(),
                         work.delivery.distribution()};
  }
  return report;
}

PoolStatus PoolState::status(Time now) const {
  PoolStatus status{.pid = context_.pid,
                    .size = size_,
                    .busy = fast_.busy() + slow_.busy(),
                    .queued = fast_.depth() + slow_.depth(),
                    .saturated = saturated_ + (held_up() ? now - now_ : 0ns),
                    .running = running_kinds(),
                    .waiting = waiting_kinds()};
  if (status.queued > 0) status.oldest_wait = now - backlog().since;
  for (const auto& [kind, work] : work_) {
    if (!work.wait.empty()) status.waits[kind] = work.wait;
  }
  return status;
}

}  // namespace loopscope::trace
