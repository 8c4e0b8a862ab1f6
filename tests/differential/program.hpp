// Random programs that both loopcore and Node can run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace loopscope::differential {

enum class Kind : std::uint8_t {
  // Statements. The first six run `body` later.
  timeout,
  interval,  ///< fires `interval_rounds` times
  immediate,
  file,
  tick,
  microtask,
  cancel,  ///< every timer or immediate that op `number` has set so far
  block,   ///< holds the thread, so that timers fall due
  await,   ///< parts[0]
  // Promises, which may stand as statements too.
  resolved,
  rejected,
  wrapped,  ///< resolved by the callback of parts[0]
  async,
  chain,  ///< parts[0], then each link on the one before
  fan,    ///< parts[0], with every link on it
  // Links. Like `async`, each runs `body`, and then throws, returns parts[0] or returns its id.
  then,
  catch_,
  finally,
};

constexpr int interval_rounds = 3;

struct Op {
  Kind kind;
  int id;
  int number = 0;  ///< milliseconds, or the op to cancel
  bool throws = false;
  std::vector<Op> body{};
  std::vector<Op> parts{};
};

using Program = std::vector<Op>;

/// A seed gives the same program on every machine.
Program generate(std::uint32_t seed);

/// The statements, in terms of the functions in run_on_node.js.
std::string to_javascript(const Program& program);

}  // namespace loopscope::differential
