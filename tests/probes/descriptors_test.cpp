#include <arpa/inet.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/socket.h>

#include <atomic>
#include <thread>

#include "probes/process/live/live_descriptors.hpp"
#include "probes/process/live/procfs.hpp"

namespace loopscope::probes {
namespace {

TEST(Descriptors, ASocketIsDescribedAlikeAloneAndInAListing) {
  const Descriptor listener(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(::listen(listener.get(), 1), 0);
  ASSERT_EQ(::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
  const Descriptor local(::socket(AF_UNIX, SOCK_STREAM, 0));

  const Descriptor no_pidfd;
  LiveDescriptors descriptors(::getpid(), no_pidfd);
  EXPECT_EQ(descriptors.describe(listener.get()),
            fmt::format("TCP socket on 127.0.0.1:{} (fd {})", ntohs(address.sin_port), listener.get()));
  EXPECT_EQ(descriptors.describe(local.get()), fmt::format("Unix socket (fd {})", local.get()));
  const auto listing = descriptors.describer();
  for (const int fd : {listener.get(), local.get()}) EXPECT_EQ(listing(fd), descriptors.describe(fd));
}

TEST(Descriptors, AThreadThatEnlargesASharedTableWaitsForRcu) {
  std::atomic<pid_t> opener = 0;
  std::atomic<bool> was_seen = false;
  const std::jthread rounds([&] {
    while (!was_seen) {
      std::jthread([&] {
        // A new, small table, which the next thread shares.
        ::unshare(CLONE_FILES);
        std::jthread([&] {
          opener = ::gettid();
          ::dup2(STDOUT_FILENO, 1000);
        }).join();
      }).join();
    }
  });
  while (!waits_for_rcu({::getpid(), opener})) std::this_thread::yield();
  was_seen = true;
  EXPECT_FALSE(waits_for_rcu({::getpid(), ::gettid()}));
}

}  // namespace
}  // namespace loopscope::probes
