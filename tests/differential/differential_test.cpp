// LOOPSCOPE_TEST_SEED=N starts from another seed.
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <optional>
#include <sstream>
#include <thread>

#include "tests/differential/history.hpp"
#include "tests/support/node.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scratch_folder.hpp"

namespace loopscope::differential {
namespace {

// Programs mostly sleep, so many batches can run at once.
constexpr std::size_t batch_count = 8;
constexpr std::uint32_t batch_size = 150;
constexpr int max_failures_shown = 3;

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

Leeway leeway_of_node() {
  const auto libuv = testing_support::run({{testing_support::node(), "-p", "process.versions.uv"}, {}, {}});
  return {.timer_lists = true, .timers_join_phase = strverscmp(libuv.out.c_str(), "1.48") < 0};
}

struct Trial {
  std::uint32_t seed;
  Program program;
  History node{};
  History loopcore{};

  std::string fault(Leeway node_leeway) const {
    if (node.empty()) return "Node did not run it";
    if (const auto fault = find_wrong_order(node, node_leeway); !fault.empty())
      return "the rules are wrong, since on Node " + fault;
    if (auto fault = find_different_turn(node, loopcore); !fault.empty()) return fault;
    if (const auto fault = find_wrong_order(loopcore); !fault.empty()) return "on loopcore " + fault;
    return {};
  }
};

/// Runs its programs in one Node process, and meanwhile on loopcore in one thread.
class Batch {
 public:
  void start(std::uint32_t first_seed) {
    testing_support::Arguments arguments{testing_support::node(),
                                         LOOPSCOPE_TESTS_DIR "/differential/run_on_node.js", "histories"};
    for (std::uint32_t index = 0; index < batch_size; ++index) {
      trials_.push_back({first_seed + index, generate(first_seed + index)});
      arguments.push_back(std::to_string(trials_.back().seed) + ".js");
      folder_.write(arguments.back(), to_javascript(trials_.back().program));
    }
    node_.emplace(testing_support::Command{arguments, {}, folder_.path()});
    loopcore_ = std::jthread([this] {
      for (Trial& trial : trials_) trial.loopcore = run_on_loopcore(trial.program);
    });
  }

  const std::vector<Trial>& finish() {
    loopcore_.join();
    const testing_support::Outcome outcome = node_->wait_for_exit();
    if (outcome.status != 0) throw std::runtime_error("Node failed: " + outcome.err);
    std::istringstream histories(folder_.read("histories"));
    for (Trial& trial : trials_) trial.node = read_history(histories);
    return trials_;
  }

 private:
  std::vector<Trial> trials_;
  testing_support::ScratchFolder folder_;
  std::optional<testing_support::Process> node_;
  std::jthread loopcore_;
};

TEST(Differential, LoopcoreKeepsNodesOrderWhereverItIsDetermined) {
  const std::uint32_t first_seed = std::stoul(setting("LOOPSCOPE_TEST_SEED", "1"));
  const Leeway node_leeway = leeway_of_node();
  std::array<Batch, batch_count> batches;
  for (std::uint32_t index = 0; index < batch_count; ++index)
    batches[index].start(first_seed + index * batch_size);

  int failures = 0;
  int identical = 0;
  std::size_t events = 0;
  for (Batch& batch : batches) {
    for (const Trial& trial : batch.finish()) {
      events += trial.node.size();
      identical += describe(trial.node) == describe(trial.loopcore);
      const std::string fault = trial.fault(node_leeway);
      if (fault.empty() || ++failures > max_failures_shown) continue;
      ADD_FAILURE() << "seed " << trial.seed << ": " << fault << "\n\n"
                    << to_javascript(trial.program) << "\nNode:" << describe(trial.node)
                    << "\nloopcore:" << describe(trial.loopcore);
    }
  }
  EXPECT_EQ(failures, 0);
  std::cout << batch_count * batch_size << " programs, " << events << " events on Node, " << failures
            << " failed; in " << identical << " every race also went the same way\n";
}

}  // namespace
}  // namespace loopscope::differential
