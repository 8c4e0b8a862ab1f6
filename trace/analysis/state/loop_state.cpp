#include "trace/analysis/state/loop_state.hpp"

#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {

void LoopState::Spans::begin(Time now) {
  end(now);
  began_ = now;
}

void LoopState::Spans::end(Time now) {
  if (began_) lengths_.add(now - *began_);
  began_.reset();
}

void LoopState::Spans::restart(Time now) {
  lengths_ = {};
  if (began_) began_ = now;
}

std::optional<Distribution> LoopState::Spans::distribution(Time now) const {
  Spans closed = *this;
  closed.end(now);
  if (closed.lengths_.empty()) return std::nullopt;
  return closed.lengths_.distribution();
}

void LoopState::on(Time now, const LoopFound& event) {
  name_ = event.name;
  if (!event.thread_name.empty()) thread_name_ = event.thread_name;
  phase_ = event.phase;
  last_event_ = now;
  stalls_.found(now, event);
  if (context_.sampled()) return;
  overload_.enter(now, event.phase);
  if (event.phase) {
    phases_.be_in(now, *event.phase);
  } else if (event.held_for > Duration::zero()) {
    phases_.be_busy(now);
  }
}

void LoopState::enter(Time now, Phase phase) {
  end_spans(now);
  phase_ = phase;
  overload_.enter(now, phase);
  stalls_.enter(now, phase);
}

void LoopState::on(Time now, const PhaseBegan& event) {
  phases_.begin_visit(now, event.phase);
  enter(now, event.phase);
}

void LoopState::on(Time now, const IterationBegan& /*event*/) {
  last_event_ = now;
  phases_.begin_iteration(now);
}

void LoopState::on(Time now, const Polled& /*event*/) {
  phases_.be_in(now, Phase::poll);
  enter(now, Phase::poll);
}

void LoopState::on(Time /*now*/, const TimerFired& event) { timer_delay_.add(bounded(event.late)); }

void LoopState::on(Time now, const QueueDepth& event) {
  depths_.at(static_cast<std::size_t>(event.queue)) = event.depth;
  auto& queue = queues_.at(static_cast<std::size_t>(event.queue));
  if (!queue || event.depth > queue->max) queue = QueueReport{.max = event.depth, .max_at = now};
  stalls_.add(event);
}

void LoopState::on(Time now, const LoopSampled& event) {
  end_spans(now);
  phase_ = event.phase;
  phases_.add(now, event);
  overload_.add(now, event);
  stalls_.add(now, event);
}

void LoopState::on(Time now, const CallbackBegan& /*event*/) {
  end_spans(now);
  callbacks_.begin(now);
}

void LoopState::on(Time now, const CallbackEnded& /*event*/) { end_spans(now); }

void LoopState::on(Time now, const DrainBegan& /*event*/) {
  last_event_ = now;
  drains_.begin(now);
}

void LoopState::on(Time now, const DrainEnded& /*event*/) {
  last_event_ = now;
  drains_.end(now);
}

void LoopState::on(Time now, const StallSample& event) {
  last_event_ = now;
  if (event.heap_bytes && event.heap_limit && HeapUse{*event.heap_bytes, *event.heap_limit}.is_nearly_full())
    heap_full_at_ = now;
  stalls_.add(now, event);
}

void LoopState::on(Time now, const StackSample& event) {
  if (context_.keeps_profile) profile_.add(event);
  is_giving_up_ = is_giving_up_ || std::ranges::any_of(event.stack, reports_full_heap);
  overload_.add(now, event);
  stalls_.add(now, event);
  spins_.add(now, event);
  convoys_.add(now, event);
  wakeups_.add(event);
}

void LoopState::advance(Time now) {
  stalls_.advance(now);
  spins_.advance(now);
  convoys_.advance(now, stalls_.is_own_finding());
  const Time suspect_since = std::min(spins_.since().value_or(now), convoys_.since().value_or(now));
  overload_.advance(now, std::max(stalls_.held_for(now), now - suspect_since),
                    stalls_.is_own_finding() || spins_.is_announced() || convoys_.is_announced());
}

void LoopState::cut_off(Time now, const Ending& ending) {
  stalls_.cut_off(now, ending);
  spins_.cut_off(now, ending);
  convoys_.cut_off(now, ending);
  overload_.cut_off(now, ending);
  wakeups_.cut_off();
}

void LoopState::add_unfinished(std::vector<Finding>& findings, Time now) const {
  if (auto stall = stalls_.unfinished(now)) findings.push_back(std::move(*stall));
  if (auto spin = spins_.unfinished(now)) findings.push_back(std::move(*spin));
  if (auto convoy = convoys_.unfinished(now)) findings.push_back(std::move(*convoy));
  overload_.add_unfinished(findings);
}

void LoopState::change_detail(Time now) {
  if (context_.detail != Detail::callbacks) end_spans(now);
  if (!context_.sampled()) return;
  phases_.stop(now);
  overload_.enter(now, std::nullopt);
  stalls_.stop_timing(now);
}

void LoopState::lose_events() {
  end_spans(last_event_);
  phases_.stop(last_event_);
  overload_.enter(last_event_, std::nullopt);
  stalls_.lose_events();
}

void LoopState::restart_figures(Time now) {
  last_event_ = now;
  phases_.restart(now);
  callbacks_.restart(now);
  drains_.restart(now);
  timer_delay_ = {};
  stalls_.forget_delays();
  profile_ = {};
  for (std::size_t index = 0; index < queues_.size(); ++index) {
    if (queues_[index]) queues_[index] = QueueReport{.max = depths_[index].value_or(0), .max_at = now};
  }
}

void LoopState::end_spans(Time now) {
  last_event_ = now;
  drains_.end(now);
  callbacks_.end(now);
}

LoopReport LoopState::totals(Time now) const {
  LoopReport report{.thread = thread_,
                    .name = name_,
                    .runtime = context_.process.runtime,
                    .queues = queues_,
                    .callbacks = callbacks_.distribution(now),
                    .drains = drains_.distribution(now),
                    .thread_name = thread_name_};
  if (!timer_delay_.empty()) report.timer_delay = timer_delay_.distribution();
  PhaseStatistics closed = phases_;
  closed.stop(now);
  closed.add_to(report);
  if (report.utilization) report.delay_p99 = stalls_.delay_exceeded_for(report.running() / 100, now);
  return report;
}

LoopReport LoopState::report(Time now) const {
  LoopReport report = totals(now);
  if (context_.keeps_profile) report.profile = profile_.report();
  return report;
}

LoopStatus LoopState::status(Time now) const {
  return {totals(now), phase_, stalls_.held_for(now), depths_, stalls_.delays(), timer_delay_};
}

}  // namespace loopscope::trace
