#include "probes/backends/bpf/kernel.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <uv.h>

#include <thread>

#include "probes/process/live/live_process.hpp"
#include "probes/runtimes/known.hpp"
#include "tests/support/privilege.hpp"
#include "trace/error.hpp"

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

TEST_P(Attaching, WorksWithoutCapSysAdminOrNamesIt) {
  const bpf::Kernel kernel(GetParam());
  std::string outcome;
  // Capabilities belong to a thread.
  std::thread([&] {
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
    std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
    ::syscall(SYS_capget, &header, sets.data());
    sets[0].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
    ::syscall(SYS_capset, &header, sets.data());
    try {
      outcome = kernel.try_probe();
    } catch (const Error& error) {
      outcome = error.what();
    }
  }).join();
  EXPECT_THAT(outcome, ::testing::AnyOf(::testing::StartsWith("they attach"),
                                        ::testing::HasSubstr("needs CAP_SYS_ADMIN")));
}

INSTANTIATE_TEST_SUITE_P(InBatches, Attaching, ::testing::Bool());

}  // namespace
}  // namespace loopscope::probes
