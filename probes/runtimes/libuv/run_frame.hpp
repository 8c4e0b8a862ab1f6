#pragma once

#include "probes/process/thread_stack.hpp"
#include "probes/runtimes/libuv/library.hpp"

namespace loopscope::probes::libuv {

/// The frame of a thread's outermost uv_run. The call that it is making tells the phase, and that call has
/// left its return address just below the frame.
class RunFrame {
 public:
  /// Empty when uv_run is not on the stack.
  static std::optional<RunFrame> find(const Library& library, const StackBase& stack);

  Address stack_pointer() const { return stack_pointer_; }
  /// Where every call leaves its return address. Null on a CPU where each callee picks its own place.
  Address return_slot() const;
  /// The return address of the call that it is making now. Empty once the frame is gone. `inner_frame` is the
  /// frame pointer of any function that is running within it, or null.
  std::optional<LinkAddress> current_call(Address inner_frame) const;
  /// The same, as a snapshot shows it. Empty if its frames do not reach this one.
  std::optional<LinkAddress> call_in(const Snapshot& taken) const;
  /// The part of the stack where the phase keeps its place in its list of callbacks, and no callback writes.
  std::pair<Address, Address> dispatch_frames(trace::Phase phase) const;
  /// The loop that it runs.
  Address find_loop(const StackBase& stack) const;

 private:
  RunFrame(const Library& library, Address stack_pointer, Address caller)
      : library_(&library), stack_pointer_(stack_pointer), caller_(caller) {}

  Address frame_pointer() const { return library_->run_shape().frame_pointer(stack_pointer_); }
  std::optional<LinkAddress> call_at(Address slot, const cpu_frame_record& record) const;
  std::optional<LinkAddress> call_by_chain(const Memory& stack, Address inner_frame) const;

  const Library* library_;
  Address stack_pointer_;
  Address caller_;  ///< uv_run's own return address
};

}  // namespace loopscope::probes::libuv
