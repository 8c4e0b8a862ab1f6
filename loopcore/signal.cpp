// One handler for the whole process writes to the eventfd of each handle for the signal.
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

#include "loopcore/internal/event_fd.hpp"
#include "loopcore/watch.hpp"

namespace loopcore {
namespace {

struct Subscriber {
  int fd = -1;
  std::atomic<Subscriber*> next = nullptr;
};

struct Subscription {
  std::atomic<Subscriber*> first = nullptr;
  struct sigaction earlier {};
};

constinit std::array<Subscription, NSIG> subscriptions;
/// Orders changes to the lists. The handler cannot take it, and is counted in instead.
constinit std::mutex subscriptions_mutex;
constinit std::atomic<int> handlers_running = 0;

void notify_subscribers(int signal) {
  const int saved_errno = errno;
  ++handlers_running;
  for (Subscriber* each = subscriptions[signal].first; each; each = each->next) eventfd_write(each->fd, 1);
  --handlers_running;
  errno = saved_errno;
}

class SignalHandler final : public detail::EventFdHandler {
 public:
  SignalHandler(Callback callback, Location where)
      : EventFdHandler(EFD_SEMAPHORE, std::move(callback), where) {}

  /// On failure it is subscribed all the same, until it is closed.
  bool subscribe(int signal) {
    const std::lock_guard lock(subscriptions_mutex);
    signal_ = signal;
    auto& [first, earlier] = subscriptions[signal];
    subscriber_.fd = fd();
    subscriber_.next = first.load();
    first = &subscriber_;
    struct sigaction action {};
    action.sa_handler = notify_subscribers;
    action.sa_flags = SA_RESTART;
    return subscriber_.next != nullptr || sigaction(signal, &action, &earlier) == 0;
  }

 private:
  void unsubscribe() {
    const std::lock_guard lock(subscriptions_mutex);
    auto& [first, earlier] = subscriptions[signal_];
    if (first == &subscriber_ && !subscriber_.next) sigaction(signal_, &earlier, nullptr);
    std::atomic<Subscriber*>* link = &first;
    while (*link != &subscriber_) link = &link->load()->next;
    *link = subscriber_.next.load();
    while (handlers_running != 0) std::this_thread::yield();
  }

  void on_closed() override {
    unsubscribe();
    EventFdHandler::on_closed();
  }

  int signal_ = 0;
  Subscriber subscriber_;
};

}  // namespace

Handle on_signal(Loop& loop, int signal, Callback callback, Location where) {
  if (signal > 0 && signal < NSIG) {
    auto* handler = new SignalHandler(std::move(callback), where);
    Handle handle(handler);
    handler->listen(loop.core());
    if (handler->subscribe(signal)) return handle;
  }
  detail::fail(std::make_error_code(std::errc::invalid_argument), "catch signal", std::to_string(signal));
}

}  // namespace loopcore
