// The classic puzzles of what runs first. Each callback notes the phase that it finds itself in.
#include <fmt/core.h>

#include "cli/demo/common.hpp"
#include "cli/demo/scenarios.hpp"
#include "loopcore/loopcore.hpp"

namespace loopscope::demo {
namespace {

class Puzzles {
 public:
  std::string solve() {
    five_kinds();
    from_main_script("that ends at once", 0ms);
    from_main_script("that goes on for 2 ms", 2ms);
    from_io_callback();
    return answers_;
  }

 private:
  void five_kinds() {
    pose("One of each, written in the opposite order");
    loop_.set_immediate([this] { note("immediate"); });
    loop_.set_timeout(0ms, [this] { note("timeout"); });
    loopcore::Promise<>::resolved().then([this] { note("promise"); });
    loop_.next_tick([this] { note("nextTick"); });
    note("synchronous code");
    compute_for(2ms);  // As a real script would. The next two puzzles show why it matters.
    run("Ticks, then microtasks, run before the loop starts.");
  }

  void from_main_script(std::string_view which, Clock::duration rest_of_script) {
    pose(fmt::format("Timeout against immediate, from a main script {}", which));
    race();
    compute_for(rest_of_script);
    run(rest_of_script == 0ms ? "A delay of 0 means 1 ms, so this is a race against the clock."
                              : "The timeout is due by the time that the loop starts.");
  }

  void from_io_callback() {
    pose("Timeout against immediate, from an I/O callback that goes on for 2 ms");
    loopcore::fs::stat(loop_, "/", [this](const auto&) {
      note("I/O callback");
      race();
      compute_for(2ms);
    });
    run("The check phase follows the poll, so the immediate always wins.");
  }

  void race() {
    loop_.set_timeout(0ms, [this] { note("timeout"); });
    loop_.set_immediate([this] { note("immediate"); });
  }

  void pose(std::string_view puzzle) {
    answers_ += fmt::format("{}{}\n", answers_.empty() ? "" : "\n", puzzle);
    place_ = 0;
  }

  void note(std::string_view callback) {
    const loopcore::Phase phase = loop_.phase();
    const bool is_running = phase != loopcore::Phase::startup && phase != loopcore::Phase::outside;
    answers_ += fmt::format("  {}. {:<18}{}\n", ++place_, callback,
                            is_running ? fmt::format("{} phase", name_of(phase)) : "before the loop");
  }

  void run(std::string_view lesson) {
    loop_.run();
    answers_ += fmt::format("  {}\n", lesson);
  }

  loopcore::Loop loop_;
  std::string answers_;
  int place_ = 0;
};

}  // namespace

std::string ordering() { return Puzzles().solve(); }

}  // namespace loopscope::demo
