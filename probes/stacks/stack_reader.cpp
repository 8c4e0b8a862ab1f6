#include "probes/stacks/stack_reader.hpp"

#include <algorithm>
#include <array>

#include "probes/stacks/stack_copy.hpp"

namespace loopscope::probes {
namespace {

bool is_collector(const trace::Frame& frame) {
  constexpr std::array<std::string_view, 5> entries{
      "v8::internal::Heap::CollectGarbage", "v8::internal::Heap::PerformGarbageCollection",
      "v8::internal::IncrementalMarking", "v8::internal::Sweeper::", "v8::internal::Heap::CompleteSweeping"};
  return frame.native && std::ranges::any_of(entries, [&](std::string_view entry) {
           return frame.function.starts_with(entry);
         });
}

/// Appends the frames that V8 has linked, from where the unwinding of native code has stopped.
class LinkedFrames {
 public:
  LinkedFrames(const snapshot& taken, NativeFrames& native, v8::Frames& javascript, trace::Stack& stack)
      : taken_(taken), native_(native), javascript_(javascript), stack_(stack) {}

  void append_from(const NativeFrames::End& end) {
    bool is_first = true;
    for (const linked_frame& frame :
         std::span(taken_.frames, std::min<std::size_t>(taken_.frame_count, SNAPSHOT_FRAMES))) {
      if (frame.frame_pointer < end.stack_pointer.value) continue;
      if (std::exchange(is_first, false) && end.program_counter && frame.program_counter != 0) {
        append_innermost(frame, end);
      } else if (frame.program_counter != 0) {
        append(frame, Address{frame.program_counter} - 1);
      }
    }
  }

 private:
  bool is_generated(Address address) { return native_.frames_at(address).empty(); }
  void add(const trace::Stack& frames) { stack_.insert(stack_.end(), frames.begin(), frames.end()); }

  void append(const linked_frame& frame, Address address) {
    if (javascript_.is_javascript(frame)) {
      const bool is_compiled = is_generated(address);
      const trace::Stack frames =
          javascript_.describe(frame, std::span(&address, is_compiled ? 1 : 0), is_compiled);
      add(frames.empty() ? trace::Stack{{.function = "(unknown JavaScript)"}} : frames);
    } else if (is_generated(address)) {
      add({{.function = javascript_.is_regexp(frame) ? "(compiled RegExp)" : "(generated code)"}});
    } else {
      add(native_.frames_at(address));
    }
  }

  /// The innermost code may have no frame of its own, or only half of one.
  void append_innermost(const linked_frame& frame, const NativeFrames::End& end) {
    const Address address = end.program_counter - (end.has_moved ? 1 : 0);
    const Address function_slot = Address{frame.frame_pointer} - 2 * word_size;
    if (function_slot < end.stack_pointer) return add(native_.frames_at(address));
    if (!javascript_.is_javascript(frame)) return append(frame, address);

    std::vector<Address> candidates;
    if (is_generated(address)) {
      candidates.push_back(address);
    } else {
      add(native_.frames_at(address));
    }
    // Then the frame is its caller's, and the way back there is at the top of the stack.
    constexpr std::size_t max_pushed = 3;
    for (const Address pushed : StackCopy(taken_).words(end.stack_pointer, max_pushed)) {
      if (pushed.value >= page_size && !v8::Value{pushed.value}.is_integer() && is_generated(pushed))
        candidates.push_back(pushed - 1);
    }
    add(javascript_.describe(frame, candidates, false));
  }

  const snapshot& taken_;
  NativeFrames& native_;
  v8::Frames& javascript_;
  trace::Stack& stack_;
};

}  // namespace

trace::StackSample read_stack(const snapshot& taken, NativeFrames& native, v8::Frames* javascript) {
  trace::StackSample sample;
  const NativeFrames::End end = native.unwind(taken, sample.stack);
  // Code with no unwind table is V8's own making.
  if (sample.stack.empty() && taken.frame_count > 0 && taken.stack_size > 0)
    sample.activity = trace::Activity::javascript;
  if (javascript != nullptr) LinkedFrames(taken, native, *javascript, sample.stack).append_from(end);
  // V8's state needs no native frames, but leaves out some of the collector's work.
  if (taken.is_collecting || std::ranges::any_of(sample.stack, is_collector))
    sample.activity = trace::Activity::gc;
  return sample;
}

}  // namespace loopscope::probes
