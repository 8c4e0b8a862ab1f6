#include "tests/capture/replay_fixture.hpp"

#include <zlib.h>
#include <zstd.h>

#include <fstream>
#include <regex>
#include <sstream>

#include "exporters/json.hpp"
#include "tests/capture/agreement.hpp"
#include "tests/tape/tape.hpp"

namespace loopscope::testing_support {
namespace {

std::string tape_path(const std::string& name) {
  return LOOPSCOPE_TESTS_DIR "/capture/tapes/" + name + ".json.zst";
}

/// Of the program, and not of what is expected from it.
unsigned long fingerprint_of(const TapedRun& run) {
  const std::regex expectation("// (expect|expect-timed|finding|allow|details): .*");
  std::ifstream file(run.source);
  std::string text;
  for (std::string line; std::getline(file, line);)
    text += (std::regex_match(line, expectation) ? "" : line) + '\n';
  return ::crc32(0, reinterpret_cast<const Bytef*>(text.data()), text.size());
}

/// So that a tape says nothing of where it was made.
std::string with_neutral_paths(const std::string& text) {
  constexpr std::string_view here = LOOPSCOPE_SOURCE_DIR "/";
  std::string result;
  std::size_t from = 0;
  for (std::size_t at = 0; (at = text.find(here, from)) != std::string::npos; from = at + here.size())
    result.append(text, from, at - from).append("/src/loopscope/");
  return result.append(text, from);
}

void save_tape(const std::string& name, const Json& tape) {
  constexpr int level = 19;
  constexpr std::size_t largest_tape = 100'000;
  const std::string text = tape.dump();
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), level));
  ASSERT_LT(packed.size(), largest_tape) << "too large to keep: list this run in only_live";
  std::ofstream(tape_path(name), std::ios::binary) << packed;
}

/// A replay has no thread to wait for, so a late sample can count where it did not live.
Json verdicts_in(const Json& report) {
  Json verdicts = Json::array();
  for (const Json& finding : report.at("findings"))
    verdicts.push_back({finding.at("kind"), finding.at("start_ms"), finding.at("duration_ms")});
  return verdicts;
}

}  // namespace

ReplayTest::Mode ReplayTest::mode() {
  const char* chosen = std::getenv("LOOPSCOPE_TAPES");
  if (chosen == nullptr) return Mode::replay;
  return std::map<std::string, Mode>{{"record", Mode::record}, {"off", Mode::live}}.at(chosen);
}

void ReplayTest::SetUp() {
  if (mode() != Mode::replay) TracingTest::SetUp();
}

void ReplayTest::TearDown() {
  if (HasFailure()) return;
  for (const auto& [name, tape] : new_tapes_) save_tape(name, tape);
}

Json ReplayTest::load_tape(const TapedRun& run) {
  const std::string remedy = ". Make it with: sudo scripts/record-tapes " + run.name;
  std::ostringstream file;
  if (!(file << std::ifstream(tape_path(run.name), std::ios::binary).rdbuf()))
    throw std::runtime_error("this run has no tape" + remedy);
  const std::string packed = file.str();
  std::string text(ZSTD_getFrameContentSize(packed.data(), packed.size()), '\0');
  text.resize(ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size()));
  Json tape = Json::parse(text);
  if (tape.at("program") != fingerprint_of(run))
    throw std::runtime_error("the program has changed, and needs a new tape" + remedy);
  return tape;
}

Json ReplayTest::report_from(const Json& tape) {
  trace::Analysis analysis;
  tape::replay(tape, analysis);
  const trace::Report report = analysis.report();
  for (const std::string& disagreement : disagreements_in(report)) ADD_FAILURE() << disagreement;
  return Json::parse(exporters::json_report(report));
}

Outcome ReplayTest::run_traced(Command command, const TapedRun& run) {
  command.arguments = command.arguments + run.arguments;
  command.environment = run.environment;
  Outcome outcome = testing_support::run(command);
  if (outcome.status != 0) throw std::runtime_error("the run failed: " + outcome.err);
  return outcome;
}

Json ReplayTest::record_tape(const TapedRun& run) const {
  const Outcome outcome = run_traced(in_folder({LOOPSCOPE_TAPE_RECORDER}), run);
  Json tape = Json::parse(with_neutral_paths(folder_.read("tape.json")));
  tape["program"] = fingerprint_of(run);
  tape["output"] = with_neutral_paths(outcome.out);
  return tape;
}

RunResult ReplayTest::result_of(const TapedRun& run) {
  if (mode() == Mode::live) {
    const Outcome outcome = run_traced(record({"--json", "report.json"}), run);
    return {read_json("report.json"), outcome.out, Noise::excused};
  }
  const Json tape = mode() == Mode::record ? new_tapes_[run.name] = record_tape(run) : load_tape(run);
  RunResult result{report_from(tape), tape.at("output")};
  if (mode() == Mode::record) {
    EXPECT_EQ(verdicts_in(result.report), verdicts_in(read_json("report.json")))
        << "the replay differs from the run";
  }
  return result;
}

}  // namespace loopscope::testing_support
