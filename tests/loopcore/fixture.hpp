#pragma once

#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <thread>

#include "loopcore/loopcore.hpp"

namespace loopcore {

using namespace std::chrono_literals;

/// A loop, and a log of the words that its callbacks say.
class LoopTest : public testing::Test {
 protected:
  explicit LoopTest(LoopOptions options = {}) : loop(options) {}

  void say(std::string_view word) { log.append(log.empty() ? "" : " ").append(word); }

  auto says(std::string word) {
    return [this, word = std::move(word)] { say(word); };
  }

  /// Says "word@phase".
  auto says_phase(const std::string& word) {
    return [this, word](auto&&...) { say(word + "@" + std::string(name_of(loop.phase()))); };
  }

  /// The message of the exception that comes out of run().
  std::string run_to_exception() {
    try {
      loop.run();
    } catch (const std::exception& error) {
      return error.what();
    }
    return "nothing was thrown";
  }

  std::string log;
  Loop loop;
};

inline auto throws(const char* message) {
  return [message](auto&&...) { throw std::runtime_error(message); };
}

inline std::string message_of(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& error) {
    return error.what();
  }
}

/// Makes a timer of this delay due.
inline void let_pass(Duration time) { std::this_thread::sleep_for(time); }

template <class F>
void wait_until(F condition) {
  while (!condition()) std::this_thread::sleep_for(100us);
}

}  // namespace loopcore
