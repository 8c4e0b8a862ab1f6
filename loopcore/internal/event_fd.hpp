#pragma once

#include <sys/eventfd.h>

#include <memory>

#include "loopcore/internal/core.hpp"

namespace loopcore::detail {

/// Calls back when its eventfd is written to.
class EventFdHandler : public Descriptor {
 public:
  EventFdHandler(int flags, Callback callback, Location where)
      : event(
            std::make_shared<Fd>(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | flags), "make an eventfd"))),
        callback_(non_empty(std::move(callback))),
        where_(where) {}

  void listen(Core& core) { attach(core, event->get(), EPOLLIN); }

  void on_ready(std::uint32_t /*events*/) override {
    eventfd_t count = 0;
    if (eventfd_read(fd(), &count) == 0) core().run_kept_callback(*this, where_, callback_);
  }

  std::shared_ptr<const Fd> event;

 protected:
  void on_closed() override {
    event.reset();
    callback_ = {};
  }

 private:
  Callback callback_;
  Location where_;
};

}  // namespace loopcore::detail
