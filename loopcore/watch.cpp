#include "loopcore/watch.hpp"

#include "loopcore/internal/event_fd.hpp"

namespace loopcore {
namespace {

class Watched final : public detail::Descriptor {
 public:
  Watched(Function<void(Readiness)> callback, Location where)
      : callback_(detail::non_empty(std::move(callback))), where_(where) {}

  using Descriptor::attach;
  using Descriptor::want;

  void on_ready(std::uint32_t events) override {
    core().run_kept_callback(*this, where_, callback_,
                             Readiness{(events & EPOLLIN) != 0, (events & EPOLLOUT) != 0});
  }

 private:
  void on_closed() override { callback_ = {}; }

  Function<void(Readiness)> callback_;
  Location where_;
};

std::uint32_t events_of(Readiness wanted) {
  return (wanted.readable ? std::uint32_t{EPOLLIN} : 0) | (wanted.writable ? std::uint32_t{EPOLLOUT} : 0);
}

}  // namespace

Watcher::Watcher(Loop& loop, int fd, Readiness wanted, Function<void(Readiness)> on_ready, Location where)
    : Handle(new Watched(std::move(on_ready), where)) {
  static_cast<Watched*>(get())->attach(loop.core(), fd, events_of(wanted));
}

void Watcher::want(Readiness wanted) { static_cast<Watched&>(resource()).want(events_of(wanted)); }

Wakeup::Wakeup(Loop& loop, Callback on_wake, Location where)
    : Handle(new detail::EventFdHandler(0, std::move(on_wake), where)) {
  auto* handler = static_cast<detail::EventFdHandler*>(get());
  handler->listen(loop.core());
  waker_.event_fd_ = handler->event;
}

void Waker::wake() const {
  if (event_fd_) eventfd_write(event_fd_->get(), 1);
}

}  // namespace loopcore
