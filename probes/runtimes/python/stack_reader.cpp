#include "probes/runtimes/python/stack_reader.hpp"

#include "probes/runtimes/python/tasks.hpp"

namespace loopscope::probes::python {
namespace {

using Owner = trace::Frame::Owner;

/// A generator expression has a frame of its own, as any comprehension has in 3.11. Where the function that
/// holds it also runs it, the two would only share the blame for one line.
bool is_comprehension_in(const trace::Frame& inner, const trace::Frame& outer) {
  return inner.file == outer.file && inner.function.starts_with(outer.function + ".<") &&
         !inner.function.ends_with("<lambda>");
}

/// Appends a stack's frames from the innermost outwards.
class StackBuilder {
 public:
  /// The interpreter's own native frames say something only where they are the innermost.
  void add_native(const trace::Frame& frame) {
    if (!is_past_loop_ && (frame.owner != Owner::runtime || !has_python_)) stack_.push_back(frame);
  }

  void add_python(std::optional<trace::Frame> frame) {
    has_python_ = true;
    if (!frame) return add_gap();
    // The interpreter has a few frames of its own, for its bookkeeping.
    if (frame->start_line == 0) return;
    if (!stack_.empty() && is_comprehension_in(stack_.back(), *frame)) {
      frame->line = stack_.back().line;
      frame->column = stack_.back().column;
      stack_.pop_back();
    }
    if (runs_iteration(*frame)) is_past_loop_ = true;
    // The frames that started the loop are under all of its work, and answer for none of it. Nor is that work
    // an import, if the loop was started by one.
    if (is_past_loop_) frame->owner = Owner::runtime;
    if (!is_past_loop_ || !frame->file.starts_with("<frozen importlib")) stack_.push_back(std::move(*frame));
  }

  void add_gap() {
    if (stack_.empty() || stack_.back() != trace::cut_placeholder())
      stack_.push_back(trace::cut_placeholder());
  }
  /// Its own time would otherwise go to the function that started it.
  void pass_uvloop() {
    if (!std::exchange(is_past_loop_, true)) stack_.push_back({.function = "(uvloop)"});
  }
  trace::Stack take() { return std::move(stack_); }

 private:
  trace::Stack stack_;
  bool has_python_ = false;
  bool is_past_loop_ = false;
};

/// A place in the native frame of the entry into the interpreter that runs the first of these. Null if it is
/// not known.
Address native_place_of(std::span<const linked_frame> frames) {
  for (const linked_frame& frame : frames) {
    if (const std::uint64_t place = as_python(frame).native_place) return {place};
  }
  return {};
}

}  // namespace

/// Python calls Python without a native frame, so one entry into the interpreter runs many frames. Each
/// entry is known by its address on the stack, which needs no symbol.
trace::Stack StackReader::merge(const Snapshot& taken, const Unwound& native) const {
  const Objects objects = interpreter_.objects();
  const Address run_frame{run_frame_};
  StackBuilder stack;
  std::size_t next_native = 0;
  bool is_new_entry = true;
  for (std::size_t index = 0; index < taken.frames.size(); ++index) {
    if (is_new_entry) {
      const Address entry = native_place_of(std::span(taken.frames).subspan(index));
      for (; next_native < native.frames.size() && native.ends[next_native] <= entry; ++next_native)
        stack.add_native(native.frames[next_native]);
      if (run_frame && entry > run_frame) stack.pass_uvloop();
    }
    const python_frame frame = as_python(taken.frames[index]);
    if (frame.code != 0) stack.add_python(interpreter_.codes().describe(objects, frame));
    if (taken.is_cut() && index + 1 == SNAPSHOT_INNER_FRAMES) stack.add_gap();
    is_new_entry = frame.native_place != 0;
  }
  return stack.take();
}

StackReading StackReader::read(const Snapshot& taken) {
  if (taken.gil_wait) {
    // Where the loop's own thread let go of the GIL is chance.
    StackReading reading{.activity = trace::Activity::gil_wait,
                         .frames = merge({.frames = taken.gil_wait->frames}, {}),
                         .gil_holder = taken.gil_wait->holder};
    reading.frames.push_back(trace::gil_placeholder());
    return reading;
  }

  // The task comes first, since it may end while an extension's debug information is being read.
  StackReading reading;
  trace::Stack awaiting;
  const Tasks tasks(interpreter_);
  if (const Address task = tasks.current(state_); tasks.is_in(taken, task)) {
    reading.task = tasks.name_of(task);
    awaiting = tasks.awaiting_frames(task);
  }

  Unwound native;
  if (!taken.stack.empty()) native_.unwind(taken, native.frames, &native.ends);
  reading.frames = merge(taken, native);
  const auto is_interpreters = [&](const trace::Frame& frame) {
    return frame.file == interpreter_.file().path;
  };
  const auto first = std::ranges::find_if_not(reading.frames, is_interpreters);
  if (!native.frames.empty() && first != reading.frames.end() && !first->native)
    reading.activity = trace::Activity::javascript;
  if (taken.head.state == STATE_COLLECTING) reading.activity = trace::Activity::gc;
  std::ranges::move(awaiting, std::back_inserter(reading.frames));
  return reading;
}

}  // namespace loopscope::probes::python
