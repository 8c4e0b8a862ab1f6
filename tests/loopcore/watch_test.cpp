#include <fcntl.h>
#include <sys/eventfd.h>

#include <atomic>
#include <csignal>
#include <latch>

#include "loopcore/internal/system.hpp"
#include "tests/loopcore/fixture.hpp"

namespace loopcore {

using Watching = LoopTest;

TEST_F(Watching, WatcherReportsWhatItWants) {
  const detail::Fd event(eventfd(0, 0));
  Watcher watcher(loop, event.get(), {.readable = true}, [&](Readiness ready) {
    say(std::string(ready.readable ? "r" : "") + (ready.writable ? "w" : ""));
  });
  loop.run(RunMode::no_wait);
  watcher.want({.readable = true, .writable = true});
  loop.run(RunMode::no_wait);
  eventfd_write(event.get(), 1);
  loop.run(RunMode::no_wait);
  watcher.want({});
  EXPECT_FALSE(loop.run());
  EXPECT_EQ(log, "w rw");
}

TEST_F(Watching, DescriptorThatCannotBeWatchedIsRefused) {
  const detail::Fd folder(open("/", O_RDONLY));
  const Pipe pipe = make_pipe(loop);
  for (const int fd : {-1, 1 << 30, folder.get(), pipe.reader.fd()}) {
    EXPECT_THROW(Watcher(loop, fd, {.readable = true}, [](auto) {}).close(), std::system_error) << fd;
    EXPECT_THROW(Stream(loop, fd).close(), std::system_error) << fd;
  }
  EXPECT_NE(fcntl(pipe.reader.fd(), F_GETFD), -1);
  EXPECT_FALSE(loop.is_alive());
}

TEST_F(Watching, EventOfAClosedDescriptorMissesTheNextOwnerOfItsNumber) {
  const detail::Fd first(eventfd(1, 0));
  detail::Fd second(eventfd(1, 0));
  Watcher victim;
  const Watcher closer(loop, first.get(), {.readable = true}, [&](auto) {
    const int number = second.get();
    victim.close();
    second = {};
    second = detail::Fd(eventfd(0, 0));
    ASSERT_EQ(second.get(), number);
    victim = Watcher(loop, number, {.readable = true}, says_phase("new"));
  });
  victim = Watcher(loop, second.get(), {.readable = true}, says_phase("old"));
  loop.run(RunMode::no_wait);
  EXPECT_EQ(log, "");
}

TEST_F(Watching, WakeupsMergeAndTheLastIsNeverLost) {
  std::atomic<int> sent = 0;
  Wakeup wakeup;
  wakeup = Wakeup(loop, [&] {
    if (sent == 2000) wakeup.close();
  });
  const std::jthread sender([&, waker = wakeup.waker()] {
    while (sent++ < 1999) waker.wake();
    waker.wake();
  });
  EXPECT_FALSE(loop.run());
  wakeup.waker().wake();
}

TEST_F(Watching, SignalReachesEveryLoopOncePerDelivery) {
  const auto earlier = std::signal(SIGUSR1, SIG_IGN);
  std::latch subscribed(1);
  const auto count_two = [](Loop& own, const auto& once_subscribed) {
    Handle handle;
    handle = on_signal(own, SIGUSR1, [&handle, count = 0]() mutable {
      if (++count == 2) handle.close();
    });
    once_subscribed();
    own.run();
    EXPECT_EQ(own.stats().of(Phase::poll).callbacks, 2);
  };
  std::thread other([&] {
    Loop own;
    count_two(own, [&] { subscribed.count_down(); });
  });
  subscribed.wait();
  count_two(loop, [] {
    raise(SIGUSR1);
    raise(SIGUSR1);
  });
  other.join();
  EXPECT_EQ(std::signal(SIGUSR1, earlier), SIG_IGN);
}

TEST_F(Watching, SignalThatCannotBeCaughtIsRefused) {
  for (const int signal : {SIGKILL, SIGKILL, 0, -1, 1000})
    EXPECT_THROW(on_signal(loop, signal, [] {}).close(), std::system_error) << signal;
  EXPECT_FALSE(loop.is_alive());
}

}  // namespace loopcore
