// What is recovered from a stripped copy of libuv is what the original's symbols say.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>

#include "probes/capture/loop/phase_order.hpp"
#include "probes/process/live/live_process.hpp"
#include "probes/process/modules.hpp"
#include "probes/runtimes/libuv/internals.hpp"
#include "tests/support/node.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scratch_folder.hpp"

namespace loopscope::probes::libuv {
namespace {

using testing_support::Arguments;
using trace::Phase;
using namespace std::chrono_literals;

std::vector<LinkAddress> addresses_in(const Internals& found) {
  std::vector<LinkAddress> addresses;
  const auto add = [&](const Internals::Item& item) { addresses.push_back(item ? item->address : 0); };
  for (const auto& item : {found.timers, found.idle, found.prepare, found.poll, found.check, found.submit,
                           found.worker, found.work_done, found.thread_count, found.idle_threads,
                           found.slow_io_running, found.queue, found.slow_io_queue})
    add(item);
  for (const auto& item : found.watchers) add(item);
  return addresses;
}

void expect_recovered(const Module& original, const Arguments& strip) {
  const testing_support::ScratchFolder folder;
  const std::string copy = folder.path() / "stripped";
  Arguments command = strip;
  command.insert(command.end(), {"-o", copy, original.path});
  ASSERT_EQ(testing_support::run({command}).status, 0);
  const auto stripped = ElfFile::open(Descriptor(::open(copy.c_str(), O_RDONLY | O_CLOEXEC)));
  const Internals truth = find_internals(*original.elf);
  const Internals recovered = find_internals(*stripped);
  ASSERT_TRUE(recovered.is_recovered && truth.worker);
  EXPECT_EQ(addresses_in(recovered), addresses_in(truth));
  EXPECT_EQ(recovered.poll.value_or(Symbol{}).size, truth.poll.value_or(Symbol{}).size);
}

TEST(Recovery, AgreesWithTheSymbolsOfNode) {
  testing_support::Process node(
      {{testing_support::node(), "-e", "console.log('up'); process.stdin.resume()"}});
  node.wait_for_out("up");
  const LiveProcess process(node.pid());
  const Modules modules(process);
  expect_recovered(*modules.defining("uv_run"), {"strip"});
}

TEST(Recovery, AgreesWithTheSymbolsOfStaticLibuv) {
  // A shared library would keep its public names.
  const LiveProcess process(::getpid());
  const Modules modules(process);
  expect_recovered(*modules.defining("uv_run"), {"strip", "--wildcard", "--keep-symbol=uv_[!_]*"});
}

int refutations(std::initializer_list<Phase> iteration) {
  PhaseOrder order;
  int count = 0;
  for (auto time = 0ms; time < 2s; time += 10ms) {
    for (const Phase phase : iteration) count += order.is_refuted_by(phase, time) ? 1 : 0;
  }
  return count;
}

TEST(PhaseOrder, AcceptsLibuvsOrderFromAnyPoint) {
  EXPECT_EQ(
      refutations({Phase::timers, Phase::idle, Phase::prepare, Phase::poll, Phase::pending, Phase::check}),
      0);
  EXPECT_EQ(
      refutations({Phase::poll, Phase::poll_wait, Phase::check, Phase::timers, Phase::idle, Phase::prepare}),
      0);
}

TEST(PhaseOrder, RefutesSwappedPhasesOnce) {
  EXPECT_EQ(refutations({Phase::idle, Phase::timers, Phase::prepare, Phase::poll, Phase::check}), 1);
  EXPECT_EQ(refutations({Phase::timers, Phase::idle, Phase::check, Phase::poll, Phase::prepare}), 1);
}

}  // namespace
}  // namespace loopscope::probes::libuv
