#include "probes/backends/ptrace/short_io_guard.hpp"

#include <gtest/gtest.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <thread>

#include "tests/support/process.hpp"

namespace loopscope::probes::ptrace {
namespace {

using testing_support::eventually;

/// The watched thread does what it is told, over and over.
class WatchingForTransfers : public ::testing::Test {
 protected:
  enum class Work : std::uint8_t { compute, nap, read };

  void change_to(Work next) {
    asked = next;
    eventually([&] { return done == next; }, [] { return "the thread did not change its work"; });
  }

  /// Kernel time is left out, so that only its sleeps count.
  bool is_held_off() { return watch.may_be_under_way(/*is_spinning=*/true); }

  void work(const std::stop_token& stop) {
    own_id.set_value(::gettid());
    const Descriptor timer(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
    const itimerspec soon{.it_value = {.tv_nsec = 50'000}};
    while (!stop.stop_requested()) {
      const Work kind = asked;
      if (kind == Work::nap) {
        ::nanosleep(&soon.it_value, nullptr);
        for (const Instant end = Clock::now() + std::chrono::microseconds(100); Clock::now() < end;) continue;
      }
      if (kind == Work::read) {
        std::uint64_t expiries = 0;
        ::timerfd_settime(timer.get(), 0, &soon, nullptr);
        EXPECT_GT(::read(timer.get(), &expiries, sizeof expiries), 0);
      }
      done = kind;
    }
  }

  std::atomic<Work> asked = Work::compute;
  std::atomic<Work> done = Work::compute;
  std::promise<pid_t> own_id;
  std::future<pid_t> id = own_id.get_future();
  std::jthread worker{[this](const std::stop_token& stop) { work(stop); }};
  ShortIoGuard watch{{::getpid(), id.get()}};
};

TEST_F(WatchingForTransfers, ASleepThatIsOverDoesNotHoldOffAStop) {
  change_to(Work::nap);
  change_to(Work::compute);
  EXPECT_FALSE(is_held_off());
}

TEST_F(WatchingForTransfers, SleepsThatNoLookCaughtHoldOffStopsUntilTheyEnd) {
  change_to(Work::read);
  const auto stays_held_off = [&] {
    for (int look = 0; look < 20; ++look)
      if (!is_held_off()) return false;
    return true;
  };
  eventually(stays_held_off, [] { return "a thread that keeps reading would be stopped"; });
  change_to(Work::compute);
  eventually([&] { return !is_held_off(); }, [] { return "a thread that computes is never stopped"; });
}

TEST_F(WatchingForTransfers, ConstantSleepsThatMoveNoDataAreExcused) {
  change_to(Work::nap);
  eventually([&] { return is_held_off(); }, [] { return "its sleeps went unnoticed"; });
  eventually([&] { return !is_held_off(); }, [] { return "a thread that naps is never stopped"; });
}

}  // namespace
}  // namespace loopscope::probes::ptrace
