// Two loops get the same messages. One asks each socket in turn; the other lets the kernel say which is
// ready.
#include <fmt/core.h>

#include <ctime>
#include <future>
#include <thread>
#include <vector>

#include "cli/demo/common.hpp"
#include "cli/demo/scenarios.hpp"
#include "exporters/text/words.hpp"
#include "loopcore/loopcore.hpp"

namespace loopscope::demo {
namespace {

using loopcore::Loop;

constexpr std::size_t socket_count = 16;
constexpr std::size_t message_count = 80;
constexpr auto message_interval = 20ms;

class Inbox {
 public:
  Inbox() {
    while (connections_.size() < socket_count) connections_.push_back(make_connection());
  }

  const std::vector<Connection>& connections() const { return connections_; }

  bool is_complete() const { return messages_ == message_count; }

  /// Stops the loop a little after the last message, so that the recording shows the spin's end.
  void try_to_read(const Connection& connection) {
    char message = 0;
    ++reads_;
    if (::recv(connection.near.get(), &message, 1, MSG_DONTWAIT) != 1) return;
    if (++messages_ == message_count) Loop::current().set_timeout(400ms, [] { Loop::current().stop(); });
  }

  /// Runs the loop while a thread sends the messages, and returns a row of what that cost.
  std::string receive(Loop& loop, std::string_view method) {
    const std::jthread sender([this] {
      for (std::size_t sent = 0; sent < message_count; ++sent) {
        std::this_thread::sleep_for(message_interval);
        ::send(connections_[sent % socket_count].far.get(), "!", 1, MSG_NOSIGNAL);
      }
    });
    const auto before = thread_cpu_time();
    loop.run();
    return fmt::format("  {:<30}{:>9}{:>12}{:>10}\n", method, messages_, exporters::count_text(reads_),
                       exporters::duration_text(thread_cpu_time() - before));
  }

 private:
  static Clock::duration thread_cpu_time() {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  std::vector<Connection> connections_;
  std::uint64_t reads_ = 0;
  std::uint64_t messages_ = 0;
};

std::string poll_every_socket() {
  Inbox inbox;
  Loop loop;
  loopcore::Handle poller = loop.on_idle([&] {
    for (const Connection& connection : inbox.connections()) inbox.try_to_read(connection);
    if (inbox.is_complete()) poller.close();
  });
  return inbox.receive(loop, "polling (main loop)");
}

std::string wait_for_readiness() {
  Inbox inbox;
  Loop loop;
  std::vector<loopcore::Watcher> watchers;
  for (const Connection& connection : inbox.connections()) {
    watchers.push_back(loopcore::Watcher(loop, connection.near.get(), {.readable = true},
                                         [&](loopcore::Readiness) { inbox.try_to_read(connection); }));
  }
  return inbox.receive(loop, "demultiplexer (worker loop)");
}

}  // namespace

std::string busy_wait() {
  auto waiting = std::async(std::launch::async, wait_for_readiness);
  const std::string polling = poll_every_socket();
  return fmt::format("  {:<30}{:>9}{:>12}{:>10}\n{}{}", "", "messages", "reads", "CPU", polling,
                     waiting.get());
}

}  // namespace loopscope::demo
