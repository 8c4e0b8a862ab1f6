#include "trace/stack.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace loopscope::trace {
namespace {

/// A function for each letter.
Stack stack_spelling(std::string_view letters) {
  Stack stack;
  for (const char letter : letters)
    stack.push_back({.function = {letter}, .line = static_cast<std::uint32_t>(stack.size() + 1)});
  return stack;
}

/// A recursive frame is a capital, and a cut is a dash.
std::string spelling_of(const Stack& stack) {
  std::string letters;
  for (const Frame& frame : stack) {
    const char letter = frame == cut_placeholder() ? '-' : frame.function.at(0);
    letters += frame.recursive ? static_cast<char>(std::toupper(letter)) : letter;
  }
  return letters;
}

TEST(FoldRecursion, KeepsTheInnermostRoundOfThreeOrMore) {
  for (const auto& [whole, folded] : {std::pair{"lwwwwwm", "lWm"},
                                      {"lwwm", "lwwm"},
                                      {"labcabcabcabm", "lABCabm"},
                                      {"aaabbbaaa", "ABA"},
                                      {"nxnynzn", "nxnynzn"},
                                      {"", ""}}) {
    EXPECT_EQ(spelling_of(fold_recursion(stack_spelling(whole))), folded);
  }
  EXPECT_EQ(fold_recursion(stack_spelling("lwwwm")).at(1).line, 2U);
}

TEST(FoldRecursion, LosesNoFunctionAndNeitherEnd) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string letters(1 + random() % 40, 'a');
    for (char& letter : letters) letter = static_cast<char>('a' + random() % (2 + round % 3));
    std::string folded = spelling_of(fold_recursion(stack_spelling(letters)));
    for (char& letter : folded) letter = static_cast<char>(std::tolower(letter));
    EXPECT_EQ(std::set(folded.begin(), folded.end()), std::set(letters.begin(), letters.end())) << letters;
    EXPECT_EQ(folded.front(), letters.front()) << letters;
    EXPECT_EQ(folded.back(), letters.back()) << letters;
  }
}

TEST(BothEnds, MarksWhatItLeavesOut) {
  EXPECT_EQ(spelling_of(both_ends(stack_spelling("abcdefgh"), 5)), "ab-gh");
  EXPECT_EQ(spelling_of(both_ends(stack_spelling("abcde"), 5)), "abcde");
}

}  // namespace
}  // namespace loopscope::trace
