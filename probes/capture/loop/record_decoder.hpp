#pragma once

#include "probes/capture/loop/loop_context.hpp"
#include "probes/capture/loop/phase_order.hpp"

namespace loopscope::probes {

/// Turns the records of a probed loop into its events.
class RecordDecoder {
 public:
  explicit RecordDecoder(LoopContext& context)
      : context_(context), are_phases_inferred_(context.reader().are_phases_inferred()) {}

  void decode(const record& hit);
  void begin_phase(trace::Phase phase, Instant time);
  /// True once, when the probes have proved to be on the wrong instructions.
  bool take_disorder() { return std::exchange(is_out_of_order_, false); }

 private:
  void enter(trace::Phase phase, Instant time);
  void announce(trace::Phase phase, Instant time);
  void announce_empty_phases(trace::Phase next, Instant time);

  LoopContext& context_;
  bool are_phases_inferred_;
  PhaseOrder order_;
  bool is_out_of_order_ = false;
};

}  // namespace loopscope::probes
