// A program that records itself to own.loop, for a test to trace with eBPF as well.
// Usage: loopcore_recorded work|stall. It starts at the first byte on stdin, and a stall lasts until the
// second.
#include <unistd.h>

#include <fstream>
#include <iostream>

#include "loopcore/loopcore.hpp"
#include "loopcore/recorder/recorder.hpp"
#include "trace/analysis/analysis.hpp"
#include "trace/recording/writer.hpp"

namespace {

using namespace std::chrono_literals;
using loopcore::Loop;
namespace trace = loopscope::trace;

/// Prints each finding as it begins, and keeps the recording.
class Outputs final : public trace::EventSink {
 public:
  void on_event(const trace::Event& event) override {
    analysis_.on_event(event);
    writer_.on_event(event);
  }

  void save(const char* path) const { std::ofstream(path, std::ios::binary) << bytes_.text; }

 private:
  trace::StringSink bytes_;
  trace::RecordingWriter writer_{bytes_};
  trace::Analysis analysis_{[](trace::Analysis::Moment moment, const trace::Finding& finding) {
    if (moment != trace::Analysis::Moment::ended) std::cout << "found " << name_of(finding.kind) << std::endl;
  }};
};

void wait_for_byte() {
  char byte = 0;
  if (::read(STDIN_FILENO, &byte, 1) != 1) throw std::runtime_error("stdin has ended");
}

void compute() {
  for (const auto end = std::chrono::steady_clock::now() + 5ms; std::chrono::steady_clock::now() < end;) {
  }
}

/// Each round works in the timers, on the pool, in the poll, in the check and in a tick.
void work(Loop& loop, int rounds) {
  if (rounds == 0) return;
  const auto in_check = [&loop, rounds] {
    compute();
    loop.next_tick(compute);
    work(loop, rounds - 1);
  };
  const auto in_poll = [&loop, in_check](const loopcore::Result<void>&) {
    compute();
    loop.set_immediate(in_check);
  };
  loop.set_timeout(10ms, [&loop, in_poll] {
    compute();
    loopcore::queue_work(loop, "compute", compute, in_poll);
  });
}

}  // namespace

int main(int argc, char** argv) try {
  Outputs outputs;
  loopcore::Recorder recorder(outputs);
  std::cout << "ready" << std::endl;
  wait_for_byte();
  {
    Loop loop;
    if (argc > 1 && std::string_view(argv[1]) == "stall") {
      loop.set_timeout(1ms, wait_for_byte);
    } else {
      work(loop, 40);
    }
    loop.run();
  }
  recorder.stop();
  outputs.save("own.loop");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
