// Reads a real, sleeping Node as it would look in the middle of a garbage collection.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "tests/support/sleeping_node.hpp"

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

TEST(MovingObjects, AScriptWhoseSourceWasOnTheMoveGetsItsLinesLater) {
  const testing_support::SleepingNode node;
  const pid_t pid = node.pid();
  auto owned = std::make_unique<MovingString>(pid, "// Sleeps under");
  MovingString& memory = *owned;
  const auto runtime = node.recognise(std::move(owned));
  const auto loop = runtime->find_loop(pid);
  ASSERT_TRUE(loop && loop->read());
  const auto taken = std::make_unique<snapshot>();
  node.take_snapshot(memory, loop->addresses(), *taken);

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
