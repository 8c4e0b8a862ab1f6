#include "probes/capture/traced_process.hpp"

#include <fmt/core.h>

#include "trace/error.hpp"

namespace loopscope::probes {

TracedProcess::TracedProcess(Session& session, Process& process, std::unique_ptr<Runtime> runtime,
                             Instant followed_since, std::optional<double> forks_per_second)
    : session_(session),
      process_(process),
      pid_(process.pid()),
      followed_since_(followed_since),
      traced_since_(session.host.now()),
      last_alive_(traced_since_),
      runtime_(std::move(runtime)) {
  const Instant now = last_alive_;
  emit(now, 0, runtime_->describe());
  // Now, while a launched command is still held.
  runtime_->read_layouts();
  if (session_.options.detail != trace::Detail::sample) {
    if (session_.options.adapts) governor_.emplace(session_, pid_, *runtime_);
    try_probes([&] {
      if (!governor_ || governor_->starts_with_probes(forks_per_second)) attach_probes();
    });
  }
  emit(now, 0, trace::DetailChanged{probes_ ? session_.options.detail : trace::Detail::sample});
  poll();
}

TracedProcess::~TracedProcess() {
  if (probes_) --session_.probed_processes;
}

void TracedProcess::end(Instant now) {
  // The time for which the tracer was held up must not look like a stall in the process's last callback.
  const Instant end = std::max(last_alive_, std::min<Instant>(now, last_alive_ + session_.interval()));
  stop_reading(now);
  session_.events.cut_off(pid_, end);
  const ExitStatus status = process_.exit_status();
  emit(end, 0, trace::ProcessEnded{status.code, status.signal != 0 ? signal_name(status.signal) : ""});
}

void TracedProcess::stop_reading(Instant now) {
  for (auto& [tid, loop] : loops_) loop.stop_reading(now);
}

void TracedProcess::attempt(pid_t tid, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    session_.lose_reading(error.what());
    ending_.push_back(tid);
  }
}

void TracedProcess::try_probes(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    fall_back_to_sampling(error.what());
  }
}

void TracedProcess::attach_probes() {
  const std::vector<Probe> probes = runtime_->probes(session_.options.detail);
  if (probes.empty()) return governor_.reset();
  probes_ = session_.backend.attach(pid_, probes);
  ++session_.probed_processes;
  timing_ = runtime_->has_markers() ? Timing::markers : Timing::probes;
}

void TracedProcess::add_new_probes() {
  if (!probes_) return;
  const std::vector<Probe> added = runtime_->take_new_probes();
  if (added.empty()) return;
  later_probes_.push_back(session_.backend.attach(pid_, added));
  // A loop may be in the very phase that had no probe.
  for (auto& entry : loops_) entry.second.correct_phase();
}

void TracedProcess::detach_probes() {
  if (!probes_) return;
  probes_.reset();
  later_probes_.clear();
  --session_.probed_processes;
  timing_ = Timing::sampled;
  announce_timing();
}

void TracedProcess::fall_back_to_sampling(std::string_view reason) {
  governor_.reset();
  detach_probes();
  emit(session_.host.now(), 0,
       trace::Note{fmt::format("Process {} is sampled and not timed, because {}.", pid_, reason)});
}

void TracedProcess::announce_timing() {
  emit(session_.host.now(), 0,
       trace::DetailChanged{probes_ ? session_.options.detail : trace::Detail::sample});
  for (auto& entry : loops_) attempt(entry.first, [&] { entry.second.change_timing(timing_); });
}

void TracedProcess::adapt_detail(Instant now) {
  if (!governor_) return;
  Governor::Reading reading{.is_probed = probes_ != nullptr};
  for (auto& [tid, loop] : loops_) {
    reading.sampled_polls += loop.take_sampled_polls();
    reading.is_held = reading.is_held || loop.is_held();
    if (governor_->counts_forks()) governor_->charge_forks(tid, loop.take_forks());
  }
  if (governor_->wants_probes(reading, now) == reading.is_probed) return;
  if (reading.is_probed) return detach_probes();
  attach_probes();
  if (probes_) announce_timing();
}

void TracedProcess::add_loop(pid_t tid, std::unique_ptr<LoopReader> reader,
                             std::optional<Instant> found_by_probe) {
  attempt(tid, [&] {
    loops_.try_emplace(tid, session_, process_, tid, SharedLoop{runtime_, std::move(reader)}, timing_,
                       followed_since_, found_by_probe);
  });
  if (tid == pid_) has_had_main_loop_ = true;
}

bool TracedProcess::lacks_main_loop() const {
  constexpr std::chrono::seconds longest_start(5);
  return !has_had_main_loop_ && runtime_->must_have_main_loop() && process_.age_of(pid_) > longest_start &&
         session_.host.now() - traced_since_ > session_.options.stall_threshold;
}

void TracedProcess::find_loops(Instant now) {
  LoopSearch::Findings found = search_.run(loops_, timing_ == Timing::markers, is_resting_, now);
  std::ranges::copy(found.exited, std::back_inserter(ending_));
  // A new loop may be one that the probes cannot time.
  if (!found.loops.empty()) try_probes([&] { add_new_probes(); });
  for (auto& [tid, reader] : found.loops) add_loop(tid, std::move(reader), std::nullopt);
  if (found.has_missed_main_loop && lacks_main_loop())
    session_.lose_reading("a process's main loop cannot be found. See: loopscope doctor -p PID");
}

void TracedProcess::read_pool() {
  auto pool = runtime_->read_pool(session_.host.now());
  for (trace::JobOrigin& origin : runtime_->take_job_origins())
    emit(session_.host.now(), pid_, std::move(origin));
  if (!pool) return;
  has_pool_work_ = pool->busy > 0 || pool->queued > 0;
  emit(session_.host.now(), 0, std::move(*pool));
}

void TracedProcess::poll() {
  const Instant now = session_.host.now();
  for (const pid_t tid : std::exchange(ending_, {})) {
    auto ended = loops_.extract(tid);
    if (!ended) continue;
    ended.mapped().stop_reading(now);
    emit(now, tid, trace::LoopEnded{});
    // Its thread may go on to another loop.
    search_.on_new_thread();
  }
  find_loops(now);
  const auto do_loops_rest = [&] {
    return std::ranges::all_of(loops_, [](const auto& entry) { return entry.second.is_resting(); });
  };
  // Only a thread that runs can give the pool a job, and that is nearly always a loop's.
  const bool is_pool_still = is_resting_ && !loops_.empty() && do_loops_rest();
  for (auto& [tid, loop] : loops_) {
    if (!loop.poll()) ending_.push_back(tid);
    if (loop.take_disorder() && probes_)
      fall_back_to_sampling(
          "the code of its loop is stripped, and the probes saw the phases in the wrong order");
    if (loop.are_probes_silent() && probes_) {
      session_.lose_reading("a loop went round, but its probes did not fire.");
      fall_back_to_sampling("its probes do not fire");
    }
  }
  try_probes([&] {
    adapt_detail(session_.host.now());
    add_new_probes();
  });
  if (!is_pool_still) read_pool();
  for (std::string& note : runtime_->take_notes()) emit(now, 0, trace::Note{std::move(note)});
  const bool was_resting = std::exchange(
      is_resting_, do_loops_rest() && !has_pool_work_ && ending_.empty() && !search_.is_urgent(now));
  if (is_resting_ && !was_resting) process_.close_thread_files();
}

std::optional<Instant> TracedProcess::calm_as_of(Instant now) const {
  if (has_pool_work_ || !ending_.empty() || search_.is_urgent(now)) return std::nullopt;
  std::optional<Instant> earliest = now;
  for (const auto& [tid, loop] : loops_) earliest = std::min(earliest, loop.calm_as_of(now));
  return earliest;
}

bool TracedProcess::on_pool_record(const record& hit) {
  const auto send = [&](trace::Payload payload) {
    emit(time_of(hit), static_cast<pid_t>(hit.tid), std::move(payload));
    return true;
  };
  switch (hit.kind) {
    case RECORD_JOB_SUBMITTED: {
      const job_facts& facts = reinterpret_cast<const job_record&>(hit).facts;
      return send(trace::JobSubmitted{hit.value, runtime_->job_kind(facts), facts.is_slow_io != 0});
    }
    case RECORD_JOB_STARTED:
      return send(trace::JobStarted{hit.value});
    case RECORD_JOB_FINISHED:
      return send(trace::JobFinished{});
    case RECORD_JOB_CALLBACK_BEGAN:
      return send(trace::JobCallbackBegan{hit.value});
    case RECORD_JOB_CALLBACK_ENDED:
      return send(trace::JobCallbackEnded{});
    default:
      return false;
  }
}

TracedLoop* TracedProcess::loop_for(const record& hit) {
  const auto tid = static_cast<pid_t>(hit.tid);
  const Instant time = time_of(hit);
  auto found = loops_.find(tid);
  if (hit.kind == RECORD_LOOP_ADOPTED) {
    const Address loop{hit.value};
    if (found == loops_.end()) {
      add_loop(tid, runtime_->open_loop(tid, loop), time);
      found = loops_.find(tid);
    } else if (found->second.address() != loop) {
      found->second.replace_reader(runtime_->open_loop(tid, loop));
    }
    std::erase(ending_, tid);
  }
  return found != loops_.end() && time >= found->second.found_at() ? &found->second : nullptr;
}

void TracedProcess::on_record(const record& hit) {
  seen_alive(time_of(hit));
  // Probes go on firing for a moment after they are let go.
  if (!probes_ && hit.kind != RECORD_ALARM) return;
  if (probes_ && governor_) governor_->charge(hit);
  if (on_pool_record(hit)) return;
  TracedLoop* loop = loop_for(hit);
  if (loop == nullptr) return;
  loop->on_record(hit);
}

void TracedProcess::on_snapshot(TakenSnapshot taken) {
  seen_alive(time_of(taken.head));
  TracedLoop* loop = loop_for(taken.head);
  if (loop == nullptr) return;
  loop->on_snapshot(std::move(taken));
}

void TracedProcess::on_records_lost() {
  for (auto& entry : loops_) attempt(entry.first, [&] { entry.second.locate(); });
  // The record that told of a new loop may be among the lost.
  search_.restart();
}

}  // namespace loopscope::probes
