#include "probes/capture/traced_process.hpp"

#include <fmt/core.h>

#include "probes/runtimes/libuv/internals.hpp"
#include "trace/error.hpp"
#include "trace/loopcore_abi.hpp"

namespace loopscope::probes {

TracedProcess::TracedProcess(Session& session, pid_t pid, std::unique_ptr<Runtime> runtime,
                             Instant watched_since)
    : session_(session), pid_(pid), watched_since_(watched_since), runtime_(std::move(runtime)) {
  const Instant now = Clock::now();
  emit(now, 0, runtime_->describe());
  // Now, while a launched command is still held.
  runtime_->read_layouts();
  if (session_.options.detail != trace::Detail::sample) attach_probes();
  if (session_.options.adapts && !probes_.empty()) budget_.emplace();
  emit(now, 0, trace::DetailChanged{probes_.empty() ? trace::Detail::sample : session_.options.detail});
  poll();
}

void TracedProcess::end(Instant now) {
  // The time for which the tracer was held up must not look like a stall in the process's last callback.
  const Instant end = std::max(last_alive_, std::min<Instant>(now, last_alive_ + session_.interval()));
  session_.events.cut_off(pid_, end);
  emit(end, 0, trace::ProcessEnded{});
}

void TracedProcess::attach_probes() {
  try {
    const std::vector<Probe> probes = runtime_->probes(session_.options.detail);
    if (probes.empty()) return;
    if (!runtime_->marks_polls()) poll_watch_ = session_.kernel->watch_polls();
    probes_ = session_.kernel->attach(pid_, probes);
  } catch (const Error& error) {
    fall_back_to_sampling(error.what());
  }
}

void TracedProcess::detach_probes() {
  poll_watch_.reset();
  if (!std::exchange(probes_, {}).empty()) announce_timing();
}

void TracedProcess::fall_back_to_sampling(std::string_view reason) {
  budget_.reset();
  detach_probes();
  emit(Clock::now(), 0,
       trace::Note{fmt::format("Process {} is sampled and not timed, because {}.", pid_, reason)});
}

void TracedProcess::announce_timing() {
  emit(Clock::now(), 0,
       trace::DetailChanged{probes_.empty() ? trace::Detail::sample : session_.options.detail});
  for (auto& [tid, loop] : loops_) loop.change_timing(timing());
}

void TracedProcess::adapt_detail(Instant now) {
  std::uint64_t polls = 0;
  bool is_any_held = false;
  for (auto& [tid, loop] : loops_) {
    polls += loop.take_sampled_polls();
    is_any_held = is_any_held || loop.is_held();
  }
  if (!budget_) return;
  if (!probes_.empty()) {
    if (!budget_->is_exceeded(now)) return;
    detach_probes();
    session_.note_once(
        "Probes would have cost over 5% at times, so those stretches were sampled. To time everything, use "
        "--detail phases.");
  } else if (budget_->can_afford(now, polls) && !is_any_held) {
    attach_probes();
    if (!probes_.empty()) announce_timing();
  }
}

TracedLoop::Timing TracedProcess::timing() const {
  if (probes_.empty()) return TracedLoop::Timing::sampled;
  return poll_watch_ ? TracedLoop::Timing::probes_and_tracepoints : TracedLoop::Timing::probes;
}

void TracedProcess::find_loops(Instant now) {
  // A new loop's first markers may be unread as yet. They get one interval to announce it from its start.
  const bool waits_for_markers = timing() == TracedLoop::Timing::probes && listings_.has_looked();
  const std::vector<pid_t> sighted = std::exchange(sighted_, {});
  if (listings_.is_due(now)) {
    const DutyCycle::Run listing(listings_, now);
    const std::vector<pid_t> threads = threads_of(pid_);
    // The kernel's listing can skip a thread while others exit.
    const auto has_exited = [&](const auto& entry) {
      return !std::ranges::binary_search(threads, entry.first) && process_of(entry.first) != pid_;
    };
    std::erase_if(other_threads_, has_exited);
    for (const auto& entry : loops_) {
      if (has_exited(entry)) ending_.push_back(entry.first);
    }
    for (const pid_t tid : threads) {
      if (!loops_.contains(tid)) other_threads_.try_emplace(tid);
    }
  }
  std::erase_if(other_threads_, [&](const auto& entry) { return loops_.contains(entry.first); });
  for (auto& [tid, looks] : other_threads_) {
    const bool was_sighted = std::ranges::count(sighted, tid) != 0;
    if (!was_sighted && !looks.is_due(now)) continue;
    auto reader = runtime_->find_loop(tid);
    if (reader && waits_for_markers && !was_sighted) {
      sighted_.push_back(tid);
    } else if (reader) {
      loops_.try_emplace(tid, session_, trace::ThreadId{pid_, tid}, SharedLoop{runtime_, std::move(reader)},
                         timing(), watched_since_);
    }
  }
}

void TracedProcess::poll() {
  const Instant now = Clock::now();
  for (const pid_t tid : std::exchange(ending_, {})) {
    if (loops_.erase(tid) != 0) emit(now, tid, trace::LoopEnded{});
  }
  find_loops(now);
  for (auto& [tid, loop] : loops_) {
    if (!loop.poll()) ending_.push_back(tid);
    if (loop.take_disorder() && !probes_.empty())
      fall_back_to_sampling("its libuv is stripped, and the probes saw the phases in the wrong order");
  }
  adapt_detail(Clock::now());
  if (auto pool = runtime_->read_pool(Clock::now())) emit(Clock::now(), 0, std::move(*pool));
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
      const bool slow_io =
          facts.request_type == REQUEST_GETADDRINFO || facts.request_type == REQUEST_GETNAMEINFO;
      return send(trace::JobSubmitted{hit.value, runtime_->job_kind(facts), slow_io});
    }
    case RECORD_NAMED_JOB: {
      const auto& marker = reinterpret_cast<const marker_record&>(hit);
      return send(
          trace::JobSubmitted{hit.value, runtime_->modules().literal_at({marker.third}), marker.second != 0});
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
      found = loops_
                  .try_emplace(tid, session_, trace::ThreadId{pid_, tid},
                               SharedLoop{runtime_, runtime_->open_loop(tid, loop)}, timing(), watched_since_,
                               time)
                  .first;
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
  if (probes_.empty()) return;
  if (budget_) budget_->charge(hit);
  if (on_pool_record(hit)) return;
  TracedLoop* loop = loop_for(hit);
  if (loop == nullptr) return;
  if (hit.kind == RECORD_CALLBACK) {
    loop->on_callback(hit, runtime_->callback_name({hit.value}));
  } else if (hit.kind == RECORD_NAMED_CALLBACK) {
    const auto& marker = reinterpret_cast<const marker_record&>(hit);
    Modules& modules = runtime_->modules();
    loop->on_callback(hit,
                      trace::loopcore_abi::callback_name(modules.literal_at({marker.third}),
                                                         modules.literal_at({marker.second}), hit.value));
  } else if (hit.kind == RECORD_WATCHER) {
    loop->on_callback(hit, fmt::format("{} (fd {})", libuv::watcher_kinds.at(hit.code).label, hit.value));
  } else {
    loop->on_record(hit);
  }
}

void TracedProcess::on_snapshot(TakenSnapshot taken) {
  seen_alive(time_of(taken.head));
  TracedLoop* loop = loop_for(taken.head);
  if (loop == nullptr) return;
  if (taken.head.kind == RECORD_JOB_ORIGIN) {
    loop->on_job_origin(std::move(taken));
  } else {
    loop->on_snapshot(std::move(taken));
  }
}

void TracedProcess::on_records_lost() {
  for (auto& [tid, loop] : loops_) loop.locate();
  // The record that told of a new loop may be among the lost.
  other_threads_.clear();
  listings_.end_rest();
}

}  // namespace loopscope::probes
