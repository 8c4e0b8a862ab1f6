#include "probes/runtimes/v8/stack_reader.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace loopscope::probes::v8 {
namespace {

bool is_collector(const GeneratedFrame& generated) {
  const trace::Frame& frame = generated.frame;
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
  LinkedFrames(const Snapshot& taken, NativeFrames& native, Frames& javascript, GeneratedStack& stack)
      : taken_(taken), native_(native), javascript_(javascript), stack_(stack) {}

  /// False if they do not go on from where the native frames have ended.
  bool append_from(const NativeFrames::End& end) {
    bool is_first = true;
    for (std::size_t index = 0; index < taken_.frames.size(); ++index) {
      const v8_frame frame = javascript_.frame_in(taken_.frames[index]);
      if (frame.frame_pointer < end.stack_pointer.value) continue;
      // The frame by which JavaScript has called native code has no address, and other frames may lie before
      // it.
      if (is_first && end.is_cut && frame.program_counter == 0) add({trace::cut_placeholder()});
      if (std::exchange(is_first, false) && end.program_counter && frame.program_counter != 0) {
        append_innermost(frame, end);
      } else if (frame.program_counter != 0) {
        append(frame, Address{frame.program_counter} - 1);
      }
      if (index + 1 == SNAPSHOT_INNER_FRAMES && taken_.is_cut()) add({trace::cut_placeholder()});
    }
    return !is_first;
  }

 private:
  bool is_generated(Address address) { return native_.frames_at(address).empty(); }
  void add(const trace::Stack& frames) {
    for (const trace::Frame& frame : frames) stack_.push_back({frame});
  }
  void add_javascript(GeneratedStack frames) { std::ranges::move(frames, std::back_inserter(stack_)); }

  void append(const v8_frame& frame, Address address) {
    if (javascript_.is_javascript(frame)) {
      const bool is_compiled = is_generated(address);
      GeneratedStack frames =
          javascript_.describe(frame, std::span(&address, is_compiled ? 1 : 0), is_compiled);
      if (frames.empty()) add({{.function = "(unknown JavaScript)"}});
      add_javascript(std::move(frames));
    } else if (is_generated(address)) {
      add({{.function = std::string(javascript_.name_of_generated(frame))}});
    } else {
      add(native_.frames_at(address));
    }
  }

  /// The innermost code may have no frame of its own, or only half of one.
  void append_innermost(const v8_frame& frame, const NativeFrames::End& end) {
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
    // Then the frame is its caller's, and the way back there is in a register, or at the top of the stack.
    constexpr std::size_t max_pushed = 3;
    std::vector<Address> ways_back = StackCopy(taken_).words(end.stack_pointer, max_pushed);
    if (!end.has_moved) ways_back.insert(ways_back.begin(), {cpu_link_address(&taken_.head.registers)});
    for (const Address pushed : ways_back) {
      if (pushed.value >= page_size && !Value{pushed.value}.is_integer() && !native_.is_in_known_file(pushed))
        candidates.push_back(pushed - 1);
    }
    add_javascript(javascript_.describe(frame, candidates, false));
  }

  const Snapshot& taken_;
  NativeFrames& native_;
  Frames& javascript_;
  GeneratedStack& stack_;
};

class MappedFrames final : public PendingFrames {
 public:
  explicit MappedFrames(GeneratedStack frames) : frames_(std::move(frames)) {}

  bool is_ready() const override { return std::ranges::all_of(frames_, &GeneratedFrame::is_ready); }
  trace::Stack get() const override {
    trace::Stack stack(frames_.size());
    std::ranges::transform(frames_, stack.begin(), &GeneratedFrame::original);
    return stack;
  }

 private:
  GeneratedStack frames_;
};

}  // namespace

StackReading StackReader::read(const Snapshot& taken) {
  StackReading reading;
  trace::Stack unwound;
  const NativeFrames::End end = native_.unwind(taken, unwound);
  // Code with no unwind table is V8's own making.
  if (unwound.empty() && !taken.frames.empty() && !taken.stack.empty())
    reading.activity = trace::Activity::javascript;
  GeneratedStack frames;
  for (trace::Frame& frame : unwound) frames.push_back({std::move(frame)});
  const bool goes_on =
      javascript_ != nullptr && LinkedFrames(taken, native_, *javascript_, frames).append_from(end);
  if (end.is_cut && !goes_on) frames.push_back({trace::cut_placeholder()});
  // V8's state needs no native frames, but leaves out some of the collector's work.
  if (taken.head.state == STATE_COLLECTING || std::ranges::any_of(frames, is_collector))
    reading.activity = trace::Activity::gc;
  if (javascript_ != nullptr) {
    for (const awaiting_frame& each : taken.awaiting)
      frames.push_back(javascript_->describe(std::bit_cast<v8_awaiter>(each)));
  }
  reading.pending = std::make_shared<MappedFrames>(std::move(frames));
  return reading;
}

StackReading StackReader::function_at(Address function) {
  const auto frame = javascript_ != nullptr ? javascript_->function_at({function.value}) : std::nullopt;
  return frame ? StackReading{.pending = std::make_shared<MappedFrames>(GeneratedStack{*frame})}
               : StackReading{};
}

}  // namespace loopscope::probes::v8
