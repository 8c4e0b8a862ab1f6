// Reads a real, sleeping Node as it would look in the middle of a garbage collection.
#include <gtest/gtest.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "probes/runtime.hpp"
#include "tests/support/process.hpp"

namespace loopscope::probes {
namespace {

/// Shows the string that starts with `text` as the collector leaves it: with an address in place of its map.
class MovingString final : public Memory {
 public:
  MovingString(pid_t pid, std::string_view text) : real_(pid), text_(text) {}

  bool read(Address from, void* out, std::size_t size) const override {
    constexpr std::size_t string_header = 16;
    if (!real_.read(from, out, size)) return false;
    if (!is_moving || size != word_size || real_.text(from + string_header, text_.size()) != text_)
      return true;
    ++times_shown;
    std::memcpy(out, &from.value, word_size);
    return true;
  }

  bool is_moving = false;
  mutable int times_shown = 0;

 private:
  ProcessMemory real_;
  std::string_view text_;
};

Sleep wait_for_futex(pid_t pid) {
  for (;; std::this_thread::yield()) {
    if (const auto sleep = sleep_of({pid, pid}); sleep && sleep->syscall == SYS_futex) return *sleep;
  }
}

TEST(MovingObjects, AScriptWhoseSourceWasOnTheMoveGetsItsLinesLater) {
  const char* chosen = std::getenv("LOOPSCOPE_TEST_NODE");
  testing_support::Process node({{chosen != nullptr ? chosen : "node", "--allow-natives-syntax",
                                  "--sparkplug", LOOPSCOPE_TESTS_DIR "/targets/asleep_in_every_tier.js"}});
  node.wait_for_out("asleep");
  const pid_t pid = node.pid();
  const Sleep sleep = wait_for_futex(pid);
  auto owned = std::make_unique<MovingString>(pid, "// Sleeps under");
  MovingString& memory = *owned;
  const auto runtime = recognise({pid, std::move(owned), std::make_unique<Modules>(pid)});
  const auto loop = runtime->find_loop(pid);
  ASSERT_TRUE(loop && loop->read());
  const loop_addresses addresses = loop->addresses();
  const auto taken = std::make_unique<snapshot>();
  taken->registers.value[CPU_STACK_POINTER] = sleep.stack_pointer.value;
  taken->registers.value[CPU_PROGRAM_COUNTER] = sleep.program_counter.value;
  take_snapshot(&memory, &addresses, taken.get());

  memory.is_moving = true;
  loop->read_stack(*taken);
  ASSERT_GT(memory.times_shown, 0);
  memory.is_moving = false;
  const trace::Stack stack = loop->read_stack(*taken).stack;
  const auto frame = std::ranges::find(stack, "inlinedLeaf", &trace::Frame::function);
  ASSERT_NE(frame, stack.end());
  EXPECT_EQ(frame->line, 26);
}

}  // namespace
}  // namespace loopscope::probes
