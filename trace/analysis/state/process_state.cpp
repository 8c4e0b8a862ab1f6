#include "trace/analysis/state/process_state.hpp"

namespace loopscope::trace {

void ProcessState::on(Time /*now*/, const ProcessFound& event) {
  identity_ = event;
  context_.runtime = event.runtime;
}

void ProcessState::on(Time now, const DetailChanged& event) {
  const bool was_sampled = context_.sampled();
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

LoopState* ProcessState::add_loop(Time now, ThreadId thread) {
  if (loops_.size() >= max_loops) return find_loop(thread.tid);
  return &loops_.try_emplace(thread.tid, context_, thread, now).first->second;
}

std::optional<LoopReport> ProcessState::end_loop(Time now, std::int32_t tid) {
  auto loop = loops_.extract(tid);
  if (!loop) return std::nullopt;
  loop.mapped().cut_off(now);
  return loop.mapped().report(now);
}

void ProcessState::advance(Time now) {
  for (auto& [tid, loop] : loops_) loop.advance(now);
  if (has_pool_) advance_pool(now);
}

void ProcessState::lose_events() {
  for (auto& [tid, loop] : loops_) loop.lose_events();
  forget_jobs();
}

void ProcessState::restart_figures(Time now) {
  for (auto& [tid, loop] : loops_) loop.restart_figures(now);
  pool_.restart_figures(now);
}

void ProcessState::cut_off(Time now) {
  for (auto& [tid, loop] : loops_) loop.cut_off(now);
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

void ProcessState::add_to(Report& report, Time now) const {
  report.processes.push_back({context_.pid, identity_.command, identity_.runtime, identity_.version,
                              finest_detail_.value_or(context_.detail)});
  for (const auto& [tid, loop] : loops_) {
    report.loops.push_back(loop.report(now));
    loop.add_unfinished(report.findings, now);
  }
  if (has_pool_) report.pools.push_back(pool_.report(now));
  if (auto backlog = saturation_.unfinished(now)) report.findings.push_back(std::move(*backlog));
}

void ProcessState::add_to(Status& status) const {
  status.processes.push_back(
      {context_.pid, identity_.command, identity_.runtime, identity_.version, context_.detail});
  for (const auto& [tid, loop] : loops_) {
    status.loops.push_back(loop.status(status.now));
    loop.add_unfinished(status.ongoing, status.now);
  }
  if (has_pool_) status.pools.push_back(pool_.status(status.now));
  if (auto backlog = saturation_.unfinished(status.now)) status.ongoing.push_back(std::move(*backlog));
}

}  // namespace loopscope::trace
