// What the end-to-end tests share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/node.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scratch_folder.hpp"

namespace loopscope::testing_support {

using Json = nlohmann::json;

inline constexpr int bad_usage = 2;
inline constexpr int cannot_trace_or_read = 3;
inline constexpr unsigned nobody = 65534;

/// The path of a file in tests/targets.
std::string script(const std::string& name);
/// The path of a program built from tests/targets.
std::string program(const std::string& name);

/// The letter that ps shows.
char state_of(pid_t pid);
void wait_for_state(pid_t pid, char state);

const Json& main_loop(const Json& report);
/// Leaves out what a busy machine can cause in any program, unless it is of the `expected` kind.
Json findings_of(const Json& report, const std::string& expected = "");

/// `wrapper` is a program with its options, such as prlimit.
Command under(const Arguments& wrapper, Command command);
/// Runs the shell command `setup` first, in a mount namespace that no other process sees.
Command with_private_mounts(const std::string& setup, Command command);
/// With its lines joined again.
std::string unwrapped(const std::string& text);

/// Runs loopscope in a folder of its own.
class CommandLineTest : public ::testing::Test {
 protected:
  Command in_folder(const Arguments& arguments) const;
  Command loopscope(const Arguments& arguments) const;
  Json read_json(const std::string& name) const;
  /// Makes a FIFO on which a write blocks for as long as the result lives.
  Descriptor full_pipe(const std::string& name) const;

  ScratchFolder folder_;
};

/// For tests that need the privilege to trace.
class TracingTest : public CommandLineTest {
 protected:
  void SetUp() override;

  /// `record` with its output in run.loop.
  Command record(const Arguments& arguments) const;
  /// Starts tests/targets/obedient.js and waits for its loop to run.
  std::unique_ptr<Process> start_obedient() const;
  /// Starts `record -p` and waits until it traces.
  std::unique_ptr<Process> attach(const Process& target, const Arguments& arguments = {}) const;
  /// The JSON export of run.loop.
  Json exported_report() const;
  /// loopscope as the user nobody. `privileges` are options for setpriv.
  Command as_nobody(const Arguments& arguments, const Arguments& privileges = {}) const;
  /// A copy that any user can run, wherever the build is.
  std::string share(const std::string& path) const;
};

}  // namespace loopscope::testing_support
