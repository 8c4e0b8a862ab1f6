// One case at one detail, and what its report must hold.
#pragma once

#include "tests/support/case_file.hpp"

namespace loopscope::testing_support {

struct CaseRun {
  std::filesystem::path file;
  std::string detail;  ///< or "ptrace", for that backend

  std::string name() const { return file.stem().string() + '.' + detail; }
  /// For `loopscope record`, with the command.
  Arguments arguments() const;
  // CTest names each test after this.
  friend std::ostream& operator<<(std::ostream& out, const CaseRun& self) { return out << self.name(); }
};

std::vector<std::filesystem::path> all_cases();
/// Each run is replayed from a tape, or traced live, or both.
std::vector<CaseRun> taped_case_runs();
std::vector<CaseRun> live_case_runs();

/// Whether the Node of the tests has what the case needs.
bool can_run(const CaseFile& expected);
/// Such as "inner < outer (recursive)".
std::string stack_text(const Json& stack);

/// A busy machine can slow any program, so a live run may have findings for that. A tape may not.
enum class Noise : std::uint8_t { excused, counted };
void expect_case_holds(const CaseRun& run, const Json& report, const std::string& target_output, Noise noise);

}  // namespace loopscope::testing_support
