#include "probes/backends/bpf/kernel.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <uv.h>

#include "probes/process/live/live_process.hpp"
#include "probes/runtimes/known.hpp"
#include "tests/support/privilege.hpp"

namespace loopscope::probes {
namespace {

/// The parameter allows batches of probes, which older kernels lack.
class Attaching : public ::testing::TestWithParam<bool> {
 protected:
  void SetUp() override { testing_support::require_root(); }

  void run_iterations(int count) {
    uv_loop_t loop;
    uv_idle_t idle{.data = &count};
    uv_loop_init(&loop);
    uv_idle_init(&loop, &idle);
    uv_idle_start(&idle, [](uv_idle_t* handle) {
      if (--*static_cast<int*>(handle->data) == 0) uv_close(reinterpret_cast<uv_handle_t*>(handle), nullptr);
    });
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
  }
};

TEST_P(Attaching, ReportsThePhasesInOrder) {
  bpf::Kernel kernel(GetParam());
  const auto runtime = recognise(std::make_shared<LiveProcess>(::getpid()));
  const bpf::Links links = kernel.attach(::getpid(), runtime->probes(trace::Detail::phases));
  run_iterations(1);
  std::vector<int> phases;
  kernel.read_records(
      [&](const record& hit) {
        if (hit.kind == RECORD_PHASE) phases.push_back(hit.code);
      },
      100);
  EXPECT_THAT(phases, ::testing::IsSupersetOf({PHASE_TIMERS, PHASE_PENDING}));
  std::erase_if(phases, [](int phase) { return phase == PHASE_TIMERS || phase == PHASE_PENDING; });
  EXPECT_THAT(phases, ::testing::ElementsAre(PHASE_IDLE, PHASE_PREPARE, PHASE_POLL, PHASE_CHECK, PHASE_CLOSE,
                                             PHASE_OUTSIDE));
}

TEST_P(Attaching, CountsTheRecordsThatOverrunTheRing) {
  bpf::Kernel kernel(GetParam());
  const auto runtime = recognise(std::make_shared<LiveProcess>(::getpid()));
  const bpf::Links links = kernel.attach(::getpid(), runtime->probes(trace::Detail::phases));
  const auto sent_by = [&](int iterations) {
    const std::uint64_t lost_before = kernel.lost_records();
    run_iterations(iterations);
    std::uint64_t read = 0;
    kernel.read_records([&](const record&) { ++read; }, EVENT_RING_BYTES);
    return read + kernel.lost_records() - lost_before;
  };
  sent_by(1);
  const std::uint64_t once = sent_by(1);
  const std::uint64_t each = sent_by(2) - once;
  constexpr int many = 50'000;
  EXPECT_EQ(sent_by(many), once + (many - 1) * each);
  EXPECT_GT(kernel.lost_records(), 0U);
}

INSTANTIATE_TEST_SUITE_P(InBatches, Attaching, ::testing::Bool());

}  // namespace
}  // namespace loopscope::probes
