#include "probes/capture/loop/record_decoder.hpp"

namespace loopscope::probes {

using trace::Phase;

void RecordDecoder::enter(Phase phase, Instant time) {
  context_.phase = phase;
  context_.has_moved = true;
  if (phase == Phase::poll) context_.last_polled = time;
}

void RecordDecoder::announce(Phase phase, Instant time) {
  context_.emit(time, trace::PhaseBegan{phase});
  if (phase == Phase::idle) context_.emit(time, trace::IterationBegan{});
}

/// A phase that has nothing to do may pass no probe.
void RecordDecoder::announce_empty_phases(Phase next, Instant time) {
  constexpr std::array between_polls{Phase::check, Phase::close,   Phase::timers, Phase::pending,
                                     Phase::idle,  Phase::prepare, Phase::poll};
  const auto* last = std::ranges::find(between_polls, context_.phase);
  const auto* end = std::ranges::find(between_polls, next == Phase::outside ? Phase::timers : next);
  if (last == between_polls.end() || end == between_polls.end()) return;
  for (const auto* each = last + 1; each < end; ++each) announce(*each, time);
}

void RecordDecoder::begin_phase(Phase phase, Instant time) {
  if (are_phases_inferred_ && order_.is_refuted_by(phase, time - context_.found_at)) is_out_of_order_ = true;
  if (context_.timing == Timing::probes) announce_empty_phases(phase, time);
  // A signal interrupts the wait, which then begins again.
  if (phase != Phase::poll_wait || context_.phase != phase) announce(phase, time);
  enter(phase, time);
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
      context_.counters.ready += static_cast<std::uint32_t>(hit.value);
      if (const std::uint64_t first = hit.value >> 32U) context_.counters.last_ready_fd = first - 1;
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
