#pragma once

#include <sys/syscall.h>

#include "probes/process/live/live_process.hpp"
#include "probes/runtimes/known.hpp"
#include "tests/support/node.hpp"
#include "tests/support/process.hpp"

namespace loopscope::testing_support {

/// A real Node that says "asleep", and then sleeps in Atomics.wait. Any program will do that then
/// sleeps in a futex, with a timeout.
class SleepingNode {
 public:
  /// Under a frame of each of V8's tiers. The innermost is `inlinedLeaf`.
  SleepingNode()
      : SleepingNode(Command{{node(), "--allow-natives-syntax", "--sparkplug",
                              LOOPSCOPE_TESTS_DIR "/targets/asleep_in_every_tier.js"}}) {}
  explicit SleepingNode(const Command& command) : process_(command) {
    process_.wait_for_out("asleep");
    eventually([&] { return is_in_timed_wait(); }, [] { return "Node to sleep"; });
  }

  pid_t pid() const { return process_.pid(); }

  /// Its runtime, as `memory` shows it.
  std::unique_ptr<probes::Runtime> recognise(std::unique_ptr<probes::Memory> memory) const {
    return probes::recognise(std::make_shared<Altered>(pid(), std::move(memory)));
  }

  const probes::Sleep& sleep() const { return sleep_; }

  /// An interrupt may wake it once more, and a snapshot that spans that has no frames.
  probes::Snapshot snapshot(probes::LoopReader& loop) {
    probes::Snapshot taken;
    eventually([&] { return is_in_timed_wait() && !(taken = loop.snapshot_asleep(sleep_)).frames.empty(); },
               [] { return "a snapshot"; });
    return taken;
  }

  /// On its way there it may wait for a lock, which has no timeout.
  bool is_in_timed_wait() {
    sleep_ = probes::sleep_of({pid(), pid()}).value_or(probes::Sleep{});
    return sleep_.syscall == SYS_futex && sleep_.arguments[3] != 0;
  }

 private:
  class Altered final : public probes::LiveProcess {
   public:
    Altered(pid_t pid, std::unique_ptr<probes::Memory> memory)
        : LiveProcess(pid), shown_(std::move(memory)) {}
    const probes::Memory& memory() const override { return *shown_; }

   private:
    std::unique_ptr<probes::Memory> shown_;
  };

  Process process_;
  probes::Sleep sleep_;
};

}  // namespace loopscope::testing_support
