#include "trace/analysis/timeline/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "trace/analysis/timeline/finding_tracks.hpp"
#include "trace/analysis/timeline/timeline_gate.hpp"
#include "trace/analysis/timeline/track.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

/// A submission is an instant, but an arrow needs a slice to start from.
constexpr Duration submission_length = 1us;
/// Sampled spans make one slice while their busy shares stay between the same two of these.
constexpr std::array<double, 4> busy_bands{0.005, 0.25, 0.75, 0.95};

struct Job {
  std::string kind = "job";
  std::uint64_t flow = 0;
  std::optional<Time> submitted;
  bool started = false;
  Time last_slice{};  ///< when the latest slice of its flow began
};

struct Process {
  std::string name;
  Detail detail = Detail::phases;
  std::map<std::int32_t, Track> tracks;  ///< by tid; 0 holds the pool's counters
  std::unordered_map<JobId, Job> jobs;
  double queued = 0;
  double busy = 0;
  std::uint32_t pool_size = 0;  ///< 0 until it is read
  bool was_idle = false;        ///< by a reading and by the job events alike, and none has been missed since
  bool has_job_events = false;

  void lose_jobs() {
    jobs.clear();
    was_idle = has_job_events = false;
  }
};

std::ptrdiff_t band_of(double busy) {
  return std::ranges::upper_bound(busy_bands, busy) - busy_bands.begin();
}

/// Of a loop that kept polling, samples tell how much it worked, but not when.
std::string busy_name(double busy) {
  if (band_of(busy) == 0) return fmt::format("{} (estimated)", name_of(Phase::poll_wait));
  return fmt::format("{}% busy (estimated)", std::lround(100 * busy));
}

std::string held_name(std::optional<Phase> phase) {
  return fmt::format("{} (estimated)", phase ? name_of(*phase) : "not polling");
}

/// Makes `estimate` take in `next`, if that follows it and is much like it.
bool extend(Slice& estimate, const Slice& next) {
  const bool is_alike = estimate.busy && next.busy ? band_of(*estimate.busy) == band_of(*next.busy)
                                                   : estimate.name == next.name;
  if (!is_alike || estimate.end < next.begin) return false;
  if (estimate.busy && next.busy && next.end > std::max(estimate.begin, estimate.end)) {
    const double weight =
        std::chrono::duration<double>(next.end - estimate.end) / (next.end - estimate.begin);
    estimate.busy = std::lerp(*estimate.busy, *next.busy, std::min(weight, 1.0));
    estimate.name = busy_name(*estimate.busy);
  }
  estimate.end = next.end;
  return true;
}

}  // namespace

class Timeline::Builder {
 public:
  Builder(TimelineSink& sink, Window window) : sink_(sink, window.from == Time::zero()), window_(window) {}

  void on_event(const Event& event) {
    now_ = std::clamp(event.time, now_, window_.to);
    if (!sink_.is_open && now_ >= window_.from) enter_window();
    if (now_ == window_.to) return;
    thread_ = event.thread;
    std::visit([this](const auto& payload) { on(payload); }, event.payload);
  }

  void finish(std::span<const Finding> findings) {
    for (auto& [pid, process] : processes_) {
      for (auto& [tid, track] : process.tracks) track.cut(now_);
    }
    lay_out_findings(findings, window_, sink_);
  }

  std::uint64_t jobs_not_followed = 0;

 private:
  void enter_window() {
    sink_.is_open = true;
    retired_until_ = window_.from;
    jobs_not_followed = 0;
    for (auto& [pid, process] : processes_) {
      sink_.on_process(pid, process.name);
      restart_tracks(process);
    }
  }

  /// No arrow comes from before the window, but one may leave a slice that is open at its edge.
  void restart_tracks(Process& process) const {
    std::map<std::uint64_t, Time> open_flows;
    for (auto& [tid, track] : process.tracks) {
      for (Slice& slice : track.restart(window_.from)) {
        const bool leaves = slice.flow.out && open_flows.try_emplace(slice.flow.id, slice.begin).second;
        slice.flow = leaves ? Flow{.id = slice.flow.id, .out = true} : Flow{};
      }
    }
    for (auto& [id, job] : process.jobs) {
      const auto open = open_flows.find(job.flow);
      if (open == open_flows.end()) {
        job.flow = 0;
      } else {
        job.last_slice = open->second;
      }
    }
  }

  void on(const auto& /*nothing to draw*/) {}

  void on(const Lost& lost) {
    if (lost.what == Loss::intervals || lost.what == Loss::details) return;
    sink_.on_loss(now_, lost);
    if (lost.what != Loss::events) return;
    for (auto& [pid, process] : processes_) {
      for (auto& [tid, track] : process.tracks) track.cut(track.last_event);
      process.lose_jobs();
    }
  }

  void on(const ProcessFound& found) {
    process().name = found.command.empty() ? found.runtime : found.command;
    sink_.on_process(thread_.pid, process().name);
  }

  void on(const ProcessEnded&) {
    for (auto& [tid, track] : process().tracks) retire(track);
    processes_.erase(thread_.pid);
  }

  void on(const DetailChanged& change) {
    const Detail before = std::exchange(process().detail, change.detail);
    if (change.detail == before) return;
    for (auto& [tid, track] : process().tracks) {
      if (change.detail == Detail::sample) track.cut(now_);
      if (change.detail == Detail::phases && track.find(SliceKind::callback))
        track.close(SliceKind::callback, now_);
      track.zero_counter(busy_counter, now_);
    }
    if (change.detail == Detail::sample || before == Detail::sample) process().lose_jobs();
  }

  void on(const LoopFound& found) {
    track().cut(now_);
    const std::string own_name = found.thread_name.empty() ? "" : " \"" + found.thread_name + '"';
    track().name(TrackKind::loop, (found.name.empty() ? "loop" : found.name + " loop") + own_name);
    if (found.phase && process().detail != Detail::sample) on(PhaseBegan{*found.phase});
  }

  void on(const LoopEnded&) {
    retire(track());
    process().tracks.erase(thread_.tid);
  }

  void on(const PhaseBegan& began) { open(SliceKind::phase, name_of(began.phase)); }

  void on(const Polled&) {
    const Slice* phase = track().find(SliceKind::phase);
    if (phase == nullptr || phase->name != name_of(Phase::poll)) return on(PhaseBegan{Phase::poll});
    track().close(SliceKind::callback, now_);
  }

  void on(const CallbackBegan& began) {
    open(SliceKind::callback, began.name.empty() ? "callback" : began.name);
  }
  void on(const CallbackEnded&) { end(SliceKind::callback); }
  void on(const DrainBegan& began) {
    open(SliceKind::drain, began.first == Queue::microtask ? "microtasks" : "ticks and microtasks");
  }
  void on(const DrainEnded&) { end(SliceKind::drain); }

  void on(const QueueDepth& queue) {
    track().count(name_of(queue.queue), now_, static_cast<double>(queue.depth));
  }
  void on(const TimerFired& timer) {
    track().count(timer_delay_counter, now_, std::chrono::duration<double, std::milli>(timer.late).count());
  }

  /// Readings race with job events, so they count only until those events are known to tell everything.
  void on(const PoolSampled& pool) {
    Process& owner = process();
    owner.pool_size = pool.size;
    if (owner.was_idle && owner.has_job_events) return;
    owner.was_idle = owner.queued + owner.busy + pool.queued + pool.busy == 0;
    owner.queued = pool.queued;
    owner.busy = pool.busy;
    count_jobs(0, 0);
  }

  void count_jobs(int queued, int busy) {
    Process& owner = process();
    owner.has_job_events = owner.has_job_events || queued != 0 || busy != 0;
    owner.queued = std::max(owner.queued + queued, 0.0);
    owner.busy = std::max(owner.busy + busy, 0.0);
    if (owner.pool_size > 0) owner.busy = std::min<double>(owner.busy, owner.pool_size);
    track_of(0).count(queued_jobs_counter, now_, owner.queued);
    track_of(0).count(busy_threads_counter, now_, owner.busy);
  }

  void on(const LoopSampled& sample) {
    if (sample.span <= Duration::zero()) return;
    Track& loop = loop_track();
    const double busy = 1 - std::clamp(std::chrono::duration<double>(sample.waiting) / sample.span, 0.0, 1.0);
    const Time begin = std::max(now_ - sample.span, sink_.is_open ? window_.from : Time::zero());
    loop.count(busy_counter, begin, std::round(100 * busy));

    Slice slice{.kind = SliceKind::estimate,
                .name = sample.polled ? busy_name(busy) : held_name(sample.phase),
                .begin = begin,
                .end = std::max(now_, 1ns),
                .busy = sample.polled ? std::optional(busy) : std::nullopt};
    Slice* last = loop.find(SliceKind::estimate);
    if (last == nullptr || !extend(*last, slice)) loop.open(std::move(slice));
  }

  void on(const JobSubmitted& submitted) {
    count_jobs(1, 0);
    Job* job = follow(submitted.job);
    if (job != nullptr)
      *job = {.kind = submitted.kind.empty() ? Job().kind : submitted.kind, .submitted = now_};
    if (!track().kind()) track().name(TrackKind::other, "thread");
    open_in_flow(
        job,
        {.kind = SliceKind::submission, .name = "submit " + submitted.kind, .end = now_ + submission_length});
  }

  void on(const JobStarted& started) {
    if (!track().kind()) track().name(TrackKind::pool, "pool thread");
    count_jobs(-1, 1);
    Job* job = follow(started.job);
    Slice slice{.kind = SliceKind::job, .name = job != nullptr ? job->kind : Job().kind};
    if (job != nullptr && job->submitted) slice.waited = now_ - *job->submitted;
    if (job != nullptr) job->started = true;
    open_in_flow(job, std::move(slice));
  }

  void on(const JobFinished&) {
    count_jobs(0, -1);
    end(SliceKind::job);
  }

  void on(const JobCallbackBegan& began) {
    auto entry = process().jobs.extract(began.job);
    if (entry.empty()) return open(SliceKind::job_callback, Job().kind + " callback");
    Job& job = entry.mapped();
    if (!job.started) count_jobs(-1, 0);
    loop_track();
    open_in_flow(&job, {.kind = SliceKind::job_callback,
                        .name = job.kind + (job.started ? " callback" : " cancelled")});
  }

  void on(const JobCallbackEnded&) { end(SliceKind::job_callback); }

  Process& process() { return processes_[thread_.pid]; }

  Track& track_of(std::int32_t tid) {
    Track& track =
        process().tracks.try_emplace(tid, sink_, ThreadId{thread_.pid, tid}, retired_until_).first->second;
    track.last_event = now_;
    return track;
  }

  Track& track() { return track_of(thread_.tid); }

  Track& loop_track() {
    Track& loop = track();
    if (!loop.kind()) loop.name(TrackKind::loop, "loop");
    return loop;
  }

  void retire(Track& track) {
    track.cut(now_);
    track.zero_counters(now_);
    retired_until_ = std::max(retired_until_, track.free_from());
  }

  void open(SliceKind kind, std::string_view name) {
    loop_track().open({.kind = kind, .name = std::string(name), .begin = now_});
  }

  /// An end whose beginning was not seen ends nothing.
  void end(SliceKind kind) {
    if (Track& thread = track(); thread.find(kind) != nullptr) thread.close(kind, now_);
  }

  Job* follow(JobId id) {
    auto& jobs = process().jobs;
    return jobs.size() < most_jobs || jobs.contains(id) ? &jobs[id] : nullptr;
  }

  void open_in_flow(Job* job, Slice slice) {
    slice.begin = now_;
    if (job == nullptr) {
      jobs_not_followed += slice.kind == SliceKind::submission ? 1 : 0;
      track().open(std::move(slice));
      return;
    }
    const bool begun = job->flow != 0;
    if (begun) slice.begin = std::max(now_, job->last_slice + 1ns);
    if (!begun) job->flow = ++flows_;
    const bool goes_on = slice.kind != SliceKind::job_callback;
    if (begun || goes_on) slice.flow = {.id = job->flow, .in = begun, .out = goes_on};
    job->last_slice = track().open(std::move(slice));
  }

  TimelineGate sink_;
  Window window_;
  std::map<std::int32_t, Process> processes_;
  Time now_{};
  ThreadId thread_;
  Time retired_until_{};  ///< new tracks start from here, in case one reuses a tid
  std::uint64_t flows_ = 0;
};

Timeline::Timeline(TimelineSink& sink, Window window) : builder_(std::make_unique<Builder>(sink, window)) {}
Timeline::~Timeline() = default;

void Timeline::on_event(const Event& event) { builder_->on_event(event); }
void Timeline::finish(std::span<const Finding> findings) { builder_->finish(findings); }
std::uint64_t Timeline::jobs_not_followed() const { return builder_->jobs_not_followed; }

}  // namespace loopscope::trace
