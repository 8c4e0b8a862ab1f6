// Rules that are too strict fail on Node. These tests guard against rules that are too loose.
#include <gtest/gtest.h>

#include "tests/differential/history.hpp"

namespace loopscope::differential {
namespace {

Event at(int ms, Verb verb, int op, int delay_ms = 0) {
  return {verb, op, 0, delay_ms, ms * 1'000'000L, ms * 1'000'000L};
}

Event turn(int op, int ms = 0) { return at(ms, Verb::turn, op); }
Event timer(int op, int delay_ms, int ms = 0) { return at(ms, Verb::timer, op, delay_ms); }
Event immediate(int op) { return {Verb::immediate, op}; }
Event file(int op) { return {Verb::file, op}; }

TEST(OrderRules, LeaveATimeoutAndAnImmediateOfTheMainScriptOpen) {
  EXPECT_EQ(find_wrong_order({turn(0), timer(1, 0), immediate(2), turn(1, 1), turn(2, 1)}), "");
  EXPECT_EQ(find_wrong_order({turn(0), timer(1, 0), immediate(2), turn(2, 1), turn(1, 1)}), "");
}

TEST(OrderRules, PutATimeoutFirstOnceItIsKnownToBeDue) {
  EXPECT_EQ(find_wrong_order({turn(0), timer(1, 0), immediate(2), at(2, Verb::unblock, 0), turn(2, 2)}),
            "2 ran before 1, whose phase comes first");
}

TEST(OrderRules, PutTheImmediateOfAFileCallbackFirst) {
  EXPECT_EQ(find_wrong_order({turn(0), file(1), turn(1), timer(2, 0), immediate(3), turn(2, 1)}),
            "2 ran before 3, whose phase comes first");
  EXPECT_EQ(find_wrong_order({turn(0), file(1), turn(1), file(2), immediate(3), turn(2)}),
            "2 ran before 3, whose phase comes first");
}

TEST(OrderRules, KeepTimersInOrderAndNeverEarly) {
  EXPECT_EQ(find_wrong_order({turn(0), timer(1, 1), timer(2, 0), turn(2, 5)}), "2 ran before 1");
  EXPECT_EQ(find_wrong_order({turn(0), timer(1, 4), timer(2, 2), turn(1, 5)}), "1 ran before 2");
  EXPECT_EQ(find_wrong_order({turn(0), timer(1, 0), turn(1, 0)}), "1 ran early");
}

TEST(OrderRules, RunAllThatIsSetAndNothingThatIsCancelled) {
  EXPECT_EQ(find_wrong_order({turn(0), immediate(1)}), "1 never ran");
  EXPECT_EQ(find_wrong_order({turn(0), immediate(1), {Verb::cancel, 1}, turn(1)}),
            "1 ran though it was not waiting");
}

}  // namespace
}  // namespace loopscope::differential
