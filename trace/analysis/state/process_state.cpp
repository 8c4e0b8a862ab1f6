#include "trace/analysis/state/process_state.hpp"

#include "trace/analysis/faults.hpp"

namespace loopscope::trace {
namespace {

using Signals = std::array<std::string_view, 4>;
/// The ways in which a runtime ends its own process on a fatal error.
constexpr Signals aborts{"SIGABRT", "SIGTRAP", "SIGILL", "SIGSEGV"};
constexpr Signals requests_to_end{"SIGTERM", "SIGINT", "SIGHUP", "SIGPIPE"};

bool is_among(std::string_view signal, const Signals& signals) {
  return std::ranges::count(signals, signal) != 0;
}

}  // namespace

void ProcessState::on(Time /*now*/, const ProcessFound& event) {
  context_.process = event;
  std::ranges::sort(context_.process.dependencies);
}

void ProcessState::on(Time now, const DetailChanged& event) {
  const bool was_sampled = context_.sampled();
  // The first one says what has been recorded from the start.
  if (finest_detail_) count_time_at_detail(now);
  context_.detail = event.detail;
  finest_detail_ = std::max(finest_detail_.value_or(event.detail), event.detail);
  for (auto& [tid, loop] : loops_) loop.change_detail(now);
  if (context_.sampled() && !was_sampled) {
    advance_pool(now);
    forget_jobs();
  }
}

LoopState* ProcessState::find_loop(std::int32_t tid) {
  const auto known = loops_.find(tid);
  return known == loops_.end() ? nullptr : &known->second;
}

LoopState* ProcessState::add_loop(Time now, ThreadId thread, const LoopFound& found) {
  if (loops_.size() >= max_loops) return find_loop(thread.tid);
  // The kernel gives an age in steps of 10 ms, and a launched command starts just after the recording.
  constexpr std::chrono::milliseconds age_error(20);
  if (!context_.joined_at && found.age > now + age_error) context_.joined_at = now;
  if (!found.thread_name.empty()) context_.thread_names[thread.tid] = found.thread_name;
  return &loops_.try_emplace(thread.tid, context_, thread, now).first->second;
}

std::optional<LoopReport> ProcessState::end_loop(Time now, std::int32_t tid) {
  auto loop = loops_.extract(tid);
  if (!loop) return std::nullopt;
  loop.mapped().cut_off(now, {.has_finished = true});
  context_.thread_names.erase(tid);
  return loop.mapped().report(now);
}

void ProcessState::advance(Time now) {
  for (auto& [tid, loop] : loops_) loop.advance(now);
  if (has_pool_) advance_pool(now);
}

bool ProcessState::is_settled() const {
  return pool_.is_idle() && !saturation_.is_open() &&
         std::ranges::all_of(loops_, [](const auto& entry) { return entry.second.is_settled(); });
}

void ProcessState::lose_events() {
  for (auto& [tid, loop] : loops_) loop.lose_events();
  forget_jobs();
}

void ProcessState::restart_figures(Time now) {
  for (auto& [tid, loop] : loops_) loop.restart_figures(now);
  pool_.restart_figures(now);
  detail_since_ = now;
  timed_ = untimed_ = {};
}

void ProcessState::end(Time now, const ProcessEnded& event) {
  const bool is_out_of_heap =
      is_among(event.signal, aborts) &&
      std::ranges::any_of(loops_, [&](const auto& entry) { return entry.second.is_out_of_heap(now); });
  const std::string death = is_out_of_heap ? std::string(out_of_heap) : event.signal;
  cut_off(now, {.has_finished = event.exit_status.has_value(), .death = death});
  exit_status_ = event.exit_status;
  if (death.empty() || is_among(event.signal, requests_to_end)) return;
  death_ = death;
  context_.note(death_note(context_.pid, death));
}

void ProcessState::cut_off(Time now, const Ending& ending) {
  for (auto& [tid, loop] : loops_) loop.cut_off(now, ending);
  advance_pool(now);
  saturation_.cut_off(now);
}

void ProcessState::advance_pool(Time now) {
  pool_.advance(now);
  saturation_.observe(pool_);
}

void ProcessState::forget_jobs() {
  pool_.forget_jobs();
  saturation_.observe(pool_);
}

void ProcessState::count_time_at_detail(Time now) {
  (context_.sampled() ? untimed_ : timed_) += now - std::exchange(detail_since_, now);
}

ProcessReport ProcessState::summary(Detail detail) const {
  const ProcessFound& process = context_.process;
  return {context_.pid, process.command, process.runtime, process.version, detail, exit_status_, death_};
}

void ProcessState::add_to(Report& report, Time now) const {
  report.processes.push_back(summary(finest_detail_.value_or(context_.detail)));
  for (const auto& [tid, loop] : loops_) {
    report.loops.push_back(loop.report(now));
    loop.add_unfinished(report.findings, now);
  }
  if (has_pool_) {
    PoolReport& pool = report.pools.emplace_back(pool_.report(now));
    pool.timed = timed_;
    pool.untimed = untimed_;
    (context_.sampled() ? pool.untimed : pool.timed) += now - detail_since_;
  }
  if (auto backlog = saturation_.unfinished(now)) report.findings.push_back(std::move(*backlog));
}

void ProcessState::add_to(Status& status) const {
  status.processes.push_back(summary(context_.detail));
  for (const auto& [tid, loop] : loops_) {
    status.loops.push_back(loop.status(status.now));
    loop.add_unfinished(status.ongoing, status.now);
  }
  if (has_pool_) status.pools.push_back(pool_.status(status.now));
  if (auto backlog = saturation_.unfinished(status.now)) status.ongoing.push_back(std::move(*backlog));
}

}  // namespace loopscope::trace
