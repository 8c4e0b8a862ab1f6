// Usage: repeat_recording FILE COUNT > OUT. Plays a recording over and over, as one long run of COUNT events.
// Chunks are compressed apart, so the repeats do not make the result smaller than a real one.
#include <cstdio>
#include <exception>
#include <string>

#include "trace/error.hpp"
#include "trace/recording/reader.hpp"
#include "trace/recording/writer.hpp"

namespace {

using namespace loopscope::trace;

struct StandardOutput final : ByteSink {
  void write(std::string_view bytes) override {
    if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size())
      throw loopscope::Error("cannot write");
  }
};

template <class... Kinds>
bool is_one_of(const Event& event) {
  return (std::holds_alternative<Kinds>(event.payload) || ...);
}

struct Repeater final : EventSink {
  void on_event(const Event& event) override {
    // The loop sleeps from one repeat to the next, or that would be a stall.
    if (is_one_of<ProcessEnded>(event))
      on_event({event.time, {event.thread.pid, event.thread.pid}, PhaseBegan{Phase::poll_wait}});
    if (events_left <= 1 || is_one_of<RecordingEnded, ProcessEnded, LoopEnded>(event)) return;
    if (offset > Time::zero() && is_one_of<RecordingBegan, ProcessFound, LoopFound>(event)) return;
    last = offset + event.time;
    writer.on_event({last, event.thread, event.payload});
    --events_left;
  }

  StandardOutput output;
  RecordingWriter writer{output};
  std::uint64_t events_left = 0;
  Time offset{};
  Time last{};
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw loopscope::Error("usage: repeat_recording FILE COUNT > OUT");
  Repeater repeater;
  repeater.events_left = std::stoull(argv[2]);
  for (; repeater.events_left > 1; repeater.offset = repeater.last) {
    replay(argv[1], repeater);
    if (repeater.last == repeater.offset) throw loopscope::Error("the recording holds nothing to repeat");
  }
  repeater.writer.on_event({repeater.last, {}, RecordingEnded{}});
} catch (const std::exception& error) {
  std::fprintf(stderr, "repeat_recording: %s\n", error.what());
  return 3;
}
