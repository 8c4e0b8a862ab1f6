// Reads a real, sleeping Node as it would look in the middle of a garbage collection.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "tests/support/sleeping_node.hpp"

namespace loopscope::probes {
namespace {

enum class Stage : std::uint8_t {
  settled,
  forwarded,  ///< an address stands in place of its map
  released,   ///< the page with its characters is gone
  reused,     ///< that page holds something else
};

/// Shows the string that starts with `text` as the collector leaves it.
class MovingString final : public Memory {
 public:
  MovingString(pid_t pid, std::string_view text) : real_(pid), text_(text) {}

  bool read(Address from, void* out, std::size_t size) const override {
    constexpr std::size_t string_header = 16;
    if (!real_.read(from, out, size)) return false;
    if (stage == Stage::released && starts_text(from)) {
      ++times_shown;
      return false;
    }
    if (stage == Stage::forwarded && size == word_size && starts_text(from + string_header)) {
      ++times_shown;
      std::memcpy(out, &from.value, word_size);
    }
    if (stage == Stage::reused) blank_text({static_cast<char*>(out), size});
    return true;
  }

  Stage stage = Stage::settled;
  mutable int times_shown = 0;

 private:
  void blank_text(std::span<char> bytes) const {
    const std::string_view text(bytes.data(), bytes.size());
    for (std::size_t at = 0; (at = text.find(text_, at)) != text.npos; ++times_shown) bytes[at] = '\0';
  }
  bool starts_text(Address address) const { return real_.text(address, text_.size()) == text_; }

  ProcessMemory real_;
  std::string_view text_;
};

void expect_lines_after(Stage stage) {
  testing_support::SleepingNode node;
  const pid_t pid = node.pid();
  auto owned = std::make_unique<MovingString>(pid, "// Sleeps under");
  MovingString& memory = *owned;
  const auto runtime = node.recognise(std::move(owned));
  const auto loop = runtime->find_loop(pid);
  ASSERT_TRUE(loop && loop->read());
  const Snapshot taken = node.snapshot(*loop);

  memory.stage = stage;
  loop->read_stack(taken);
  ASSERT_GT(memory.times_shown, 0);
  memory.stage = Stage::settled;
  const trace::Stack stack = loop->read_stack(taken).stack();
  const auto frame = std::ranges::find(stack, "inlinedLeaf", &trace::Frame::function);
  ASSERT_NE(frame, stack.end());
  EXPECT_EQ(frame->line, 26);
}

TEST(MovingObjects, AScriptWhoseSourceWasOnTheMoveGetsItsLinesLater) { expect_lines_after(Stage::forwarded); }

TEST(MovingObjects, AScriptWhoseSourceWasUnreadableGetsItsLinesLater) { expect_lines_after(Stage::released); }

TEST(MovingObjects, ACounterWhoseNameWasOnTheMoveIsFoundLater) {
  testing_support::SleepingNode node;
  auto owned = std::make_unique<MovingString>(node.pid(), "timeoutInfo");
  MovingString& memory = *owned;
  const auto runtime = node.recognise(std::move(owned));
  memory.stage = Stage::reused;
  const auto loop = runtime->find_loop(node.pid());
  ASSERT_TRUE(loop && loop->read());
  ASSERT_GT(memory.times_shown, 0);
  ASSERT_FALSE(loop->depths()[QUEUE_TIMERS]);

  memory.stage = Stage::settled;
  testing_support::eventually([&] { return loop->read() && loop->depths()[QUEUE_TIMERS]; },
                              [] { return "the count of timers"; });
}

}  // namespace
}  // namespace loopscope::probes
