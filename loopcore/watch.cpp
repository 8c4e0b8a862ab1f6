#include "loopcore/watch.hpp"

#include "loopcore/internal/bell.hpp"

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
    : Handle(new detail::Bell(0, std::move(on_wake), where)) {
  auto* bell = static_cast<detail::Bell*>(get());
  bell->listen(loop.core());
  waker_.bell_ = bell->event;
}

void Waker::wake() const {
  if (bell_) eventfd_write(bell_->get(), 1);
}

}  // namespace loopcore
