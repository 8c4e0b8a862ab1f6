#include "probes/capture/traced_process.hpp"

#include <fmt/core.h>

#include "trace/error.hpp"

namespace loopscope::probes {

TracedProcess::TracedProcess(Session& session, Process& process, std::unique_ptr<Runtime> runtime,
                             Instant followed_since)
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
  if (session_.options.detail != trace::Detail::sample) attach_probes();
  if (session_.options.adapts && probes_) budget_.emplace();
  emit(now, 0, trace::DetailChanged{probes_ ? session_.options.detail : trace::Detail::sample});
  poll();
}

void TracedProcess::end(Instant now) {
  // The time for which the tracer was held up must not look like a stall in the process's last callback.
  const Instant end = std::max(last_alive_, std::min<Instant>(now, last_alive_ + session_.interval()));
  session_.events.cut_off(pid_, end);
  stop_reading(now);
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

void TracedProcess::attach_probes() {
  try {
    const std::vector<Probe> probes = runtime_->probes(session_.options.detail);
    if (probes.empty()) return;
    const Timing timing = runtime_->probes_report_polls() ? Timing::probes : Timing::probes_and_tracepoints;
    probes_ = session_.backend.attach(pid_, probes, timing);
    timing_ = timing;
  } catch (const Error& error) {
    fall_back_to_sampling(error.what());
  }
}

void TracedProcess::detach_probes() {
  if (!probes_) return;
  probes_.reset();
  timing_ = Timing::sampled;
  announce_timing();
}

void TracedProcess::fall_back_to_sampling(std::string_view reason) {
  budget_.reset();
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
  std::uint64_t polls = 0;
  bool is_any_held = false;
  for (auto& [tid, loop] : loops_) {
    polls += loop.take_sampled_polls();
    is_any_held = is_any_held || loop.is_held();
  }
  if (!budget_) return;
  if (probes_) {
    if (!budget_->is_exceeded(now)) return;
    detach_probes();
    session_.note_once(
        "Probes would have cost over 5% at times, so those stretches were sampled. To time everything, use "
        "--detail phases.");
  } else if (budget_->can_afford(now, polls) && !is_any_held) {
    attach_probes();
    if (probes_) announce_timing();
  }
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
  // A new loop's first markers may be unread as yet. They get one interval to announce it from its start.
  const bool waits_for_markers = timing_ == Timing::probes && listings_.has_run();
  const std::vector<pid_t> sighted = std::exchange(sighted_, {});
  if (listings_.is_due(now)) {
    const DutyCycle::Run listing(listings_, now, session_.host);
    const std::vector<pid_t> threads = process_.threads();
    // The kernel's listing can skip a thread while others exit.
    const auto has_exited = [&](const auto& entry) {
      return !std::ranges::binary_search(threads, entry.first) &&
             session_.host.process_of(entry.first) != pid_;
    };
    std::erase_if(other_threads_, has_exited);
    for (const auto& entry : loops_) {
      if (has_exited(entry)) ending_.push_back(entry.first);
    }
    for (const pid_t tid : threads) {
      if (!loops_.contains(tid)) other_threads_.try_emplace(tid, now);
    }
  }
  std::erase_if(other_threads_, [&](const auto& entry) { return loops_.contains(entry.first); });
  for (auto& [tid, searches] : other_threads_) {
    const bool was_sighted = std::ranges::count(sighted, tid) != 0;
    if (!was_sighted && !searches.is_due(now)) continue;
    auto reader = runtime_->find_loop(tid);
    if (reader && waits_for_markers && !was_sighted) {
      sighted_.push_back(tid);
    } else if (reader) {
      add_loop(tid, std::move(reader), std::nullopt);
    } else if (tid == pid_ && lacks_main_loop()) {
      session_.lose_reading("a process's main loop cannot be found. See: loopscope doctor -p PID");
    }
  }
}

void TracedProcess::poll() {
  const Instant now = session_.host.now();
  for (const pid_t tid : std::exchange(ending_, {})) {
    auto ended = loops_.extract(tid);
    if (!ended) continue;
    ended.mapped().stop_reading(now);
    emit(now, tid, trace::LoopEnded{});
  }
  find_loops(now);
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
  adapt_detail(session_.host.now());
  if (auto pool = runtime_->read_pool(session_.host.now())) emit(session_.host.now(), 0, std::move(*pool));
  for (std::string& note : runtime_->take_notes()) emit(now, 0, trace::Note{std::move(note)});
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
  if (!probes_) return;
  if (budget_) budget_->charge(hit);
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
  other_threads_.clear();
  listings_.end_rest();
}

}  // namespace loopscope::probes
