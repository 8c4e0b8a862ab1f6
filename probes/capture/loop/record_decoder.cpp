#include "probes/capture/loop/record_decoder.hpp"

namespace loopscope::probes {

using trace::Phase;

void RecordDecoder::enter(Phase phase, Instant time) {
  context_.phase = phase;
  context_.has_moved = true;
  if (phase == Phase::poll) context_.last_polled = time;
}

void RecordDecoder::begin_phase(Phase phase, Instant time) {
  if (are_phases_inferred_ && order_.is_refuted_by(phase, time - context_.found_at)) is_out_of_order_ = true;
  // Phases that are inlined pass no probe when they have nothing to do. A loop with markers of its own skips
  // them.
  if (context_.timing != Timing::probes) {
    if (context_.phase == Phase::check && phase != Phase::close)
      context_.emit(time, trace::PhaseBegan{Phase::close});
    if (context_.phase == Phase::timers && phase == Phase::idle)
      context_.emit(time, trace::PhaseBegan{Phase::pending});
  }
  enter(phase, time);
  context_.emit(time, trace::PhaseBegan{phase});
  if (phase == Phase::idle) context_.emit(time, trace::IterationBegan{});
}

void RecordDecoder::decode(const record& hit) {
  const Instant time = time_of(hit);
  switch (hit.kind) {
    case RECORD_PHASE:
      if (hit.code < trace::phase_names.size()) begin_phase(static_cast<Phase>(hit.code), time);
      break;
    case RECORD_POLLED:
      enter(Phase::poll, time);
      ++context_.counters.polls;
      context_.counters.ready += hit.value;
      context_.emit(time, trace::Polled{static_cast<std::uint32_t>(hit.value)});
      break;
    case RECORD_TIMER_FIRED:
      context_.emit(time, trace::TimerFired{untrusted_time(hit.value)});
      break;
    case RECORD_TIMER_DUE:
      context_.emit(time,
                    trace::TimerFired{time - std::min(time, untrusted_instant(context_.process, hit.value))});
      break;
    case RECORD_QUEUE_DEPTH:
      if (hit.code < QUEUE_COUNT) context_.report_depth(time, static_cast<trace::Queue>(hit.code), hit.value);
      break;
    case RECORD_DRAIN_BEGAN:
      if (hit.code < QUEUE_COUNT) context_.emit(time, trace::DrainBegan{static_cast<trace::Queue>(hit.code)});
      break;
    case RECORD_DRAIN_ENDED:
      context_.emit(time, trace::DrainEnded{});
      break;
    case RECORD_CALLBACK:
    case RECORD_NAMED_CALLBACK:
    case RECORD_WATCHER:
      context_.emit(time, trace::CallbackBegan{context_.loop.runtime->callback_name(hit)});
      break;
    case RECORD_CALLBACK_ENDED:
      context_.emit(time, trace::CallbackEnded{});
      break;
    default:
      break;
  }
}

}  // namespace loopscope::probes
