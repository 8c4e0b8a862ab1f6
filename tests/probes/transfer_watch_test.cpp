#include "probes/ptrace/transfer_watch.hpp"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <thread>

#include "tests/support/process.hpp"

namespace loopscope::probes::ptrace {
namespace {

using testing_support::eventually;

/// The watched thread computes, and sleeps only when it is told to.
class WatchingForTransfers : public ::testing::Test {
 protected:
  enum class Errand : std::uint8_t { none, read, wait };

  /// It has slept, and computes again, when this returns.
  void send_on(Errand kind, bool is_seen = false) {
    errand = kind;
    eventually([&] { return sleep_of(thread).has_value(); }, [] { return "the thread did not sleep"; });
    if (is_seen) {
      EXPECT_FALSE(watch.is_running());
    }
    ::eventfd_write(bell.get(), 1);
    eventually([&] { return errand == Errand::none; }, [] { return "the thread did not wake"; });
  }

  void wait_until_it_may_be_stopped() {
    eventually([&] { return !watch.may_be_under_way(/*is_spinning=*/false); },
               [] { return "a thread that computes is never stopped"; });
  }

  void work(const std::stop_token& stop) {
    own_id.set_value(::gettid());
    while (!stop.stop_requested()) {
      const Errand kind = errand;
      if (kind == Errand::none) continue;
      pollfd ringing{.fd = bell.get(), .events = POLLIN};
      if (kind == Errand::wait) ::poll(&ringing, 1, -1);
      eventfd_t unused = 0;
      ::eventfd_read(bell.get(), &unused);
      errand = Errand::none;
    }
  }

  Descriptor bell{::eventfd(0, EFD_CLOEXEC)};
  std::atomic<Errand> errand = Errand::none;
  std::promise<pid_t> own_id;
  std::future<pid_t> id = own_id.get_future();
  std::jthread worker{[this](const std::stop_token& stop) { work(stop); }};
  trace::ThreadId thread{::getpid(), id.get()};
  TransferWatch watch{thread};
};

TEST_F(WatchingForTransfers, ASleepBetweenTwoLooksHoldsOffTheStop) {
  wait_until_it_may_be_stopped();
  send_on(Errand::read);
  EXPECT_TRUE(watch.is_running());
  EXPECT_TRUE(watch.may_be_under_way(false));
  wait_until_it_may_be_stopped();
}

TEST_F(WatchingForTransfers, ItsOwnStopIsNoSleep) {
  wait_until_it_may_be_stopped();
  send_on(Errand::wait);
  watch.note_stop();
  EXPECT_FALSE(watch.may_be_under_way(true));
}

TEST_F(WatchingForTransfers, ConstantSleepsAreExcusedUntilOneIsSeenToBeATransfer) {
  wait_until_it_may_be_stopped();
  const auto is_stopped_after_ten = [&](Errand kind, bool is_seen) {
    bool is_held_off = true;
    for (int look = 0; look < 10; ++look) {
      send_on(kind, is_seen);
      is_held_off = watch.may_be_under_way(true);
    }
    return !is_held_off;
  };
  EXPECT_FALSE(is_stopped_after_ten(Errand::wait, false));
  EXPECT_TRUE(is_stopped_after_ten(Errand::wait, true));
  send_on(Errand::read, true);
  EXPECT_FALSE(is_stopped_after_ten(Errand::wait, true));
}

}  // namespace
}  // namespace loopscope::probes::ptrace
