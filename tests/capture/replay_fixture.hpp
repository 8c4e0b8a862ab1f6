// Gives a test the report of a run, from its tape. LOOPSCOPE_TAPES=record makes the tape anew first, and
// LOOPSCOPE_TAPES=off traces the program live instead.
#pragma once

#include "tests/support/case_run.hpp"

namespace loopscope::testing_support {

struct TapedRun {
  std::string name;
  std::filesystem::path source;  ///< of the program; a tape is stale once this has changed
  Arguments arguments;           ///< for `loopscope record`, with the command
  std::map<std::string, std::string> environment;
};

struct RunResult {
  Json report;
  std::string target_output;
  Noise noise = Noise::counted;
};

class ReplayTest : public TracingTest {
 protected:
  enum class Mode : std::uint8_t { replay, record, live };
  static Mode mode();

  void SetUp() override;
  /// A new tape is kept only if its test has passed.
  void TearDown() override;
  RunResult result_of(const TapedRun& run);

  static Json load_tape(const TapedRun& run);
  /// Fails the test unless the report's figures agree with each other.
  static Json report_from(const Json& tape);

 private:
  static Outcome run_traced(Command command, const TapedRun& run);
  Json record_tape(const TapedRun& run) const;

  std::map<std::string, Json> new_tapes_;
};

}  // namespace loopscope::testing_support
