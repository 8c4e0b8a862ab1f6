// What a run of a program did, and whether two runs agree.
//
// A turn is one callback of a phase, with the ticks and microtasks that follow it. Programs share nothing
// between turns but cancellation, so the inside of a turn is determined, and must be the same in both runs.
// The order of turns depends on the clock and on the pool. Each run is held to the rules in order.cpp, which
// leave open only those races. Node is held to them too, so a rule that Node does not follow fails the test.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "tests/differential/program.hpp"

namespace loopscope::differential {

enum class Verb : char {
  turn = 'T',       ///< the callback of `op` starts; op 0 is the main script
  timer = 't',      ///< sets one, of `value` ms
  immediate = 'i',  ///< sets one
  file = 'f',       ///< starts a file operation
  cancel = 'c',
  unblock = 'b',
  note = 'n',       ///< a tick, a microtask or a step of a promise runs, and is given `value`
  unhandled = 'u',  ///< nothing took the rejection that `op` began
};

/// Times are by the clock that the runtime's own timers use, so the rules need no tolerance.
struct Event {
  Verb verb;
  int op = 0;
  int round = 0;  ///< of the interval that it descends from
  int value = 0;
  std::int64_t before_ns = 0;  ///< a timer's delay counts from some time between these two
  std::int64_t after_ns = 0;   ///< zero where the clock was not read
};

using History = std::vector<Event>;

/// One event a line, with its fields in order, up to a blank line or the end.
History read_history(std::istream& lines);
/// One turn a line, without times.
std::string describe(const History& history);
std::string name_of(const Event& event);

History run_on_loopcore(const Program& program);

/// What Node's timers may do and loopcore's may not. Neither happens unless the loop is late.
struct Leeway {
  /// Node keeps a list for each delay, and runs all that is due in one list before it turns to the next,
  /// where loopcore goes by deadline. A list also keeps its place when its first timer is cancelled.
  bool timer_lists = false;
  /// Before libuv 1.48, a timer can run in the phase that set it.
  bool timers_join_phase = false;
};

/// Each of these says what is wrong, or gives an empty string.
std::string find_different_turn(const History& node, const History& loopcore);
std::string find_wrong_order(const History& history, Leeway leeway = {});

}  // namespace loopscope::differential
