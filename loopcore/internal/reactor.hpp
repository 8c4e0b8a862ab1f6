// The demultiplexer, and the handlers that it dispatches to.
#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <vector>

#include "loopcore/handle.hpp"
#include "loopcore/internal/system.hpp"

namespace loopcore::detail {

/// A handler for one descriptor. It is active while it wants any event.
class Descriptor : public Resource {
 public:
  int fd() const { return fd_; }
  /// May run one callback whatever the cap, and more while Core::may_run_more().
  virtual void on_ready(std::uint32_t events) = 0;
  void close() final;

 protected:
  /// Registers it. This is not the constructor's job, since nothing may throw there once the loop has a
  /// share.
  void attach(Core& core, int fd, std::uint32_t events);
  void want(std::uint32_t events);
  /// Releases the descriptor and the callbacks. It is already closed, and out of the loop.
  virtual void on_closed() = 0;

 private:
  friend class Reactor;
  int fd_ = -1;
  std::uint32_t wanted_ = 0;
  std::uint32_t serial_ = 0;
};

/// Level-triggered, so an event that is not dispatched comes again.
class Reactor {
 public:
  static constexpr std::uint32_t max_events = 1024;

  Reactor();

  int fd() const { return epoll_.get(); }
  /// Returns how many descriptors are ready. A timeout of -1 waits for ever.
  std::uint32_t wait(int timeout_ms, std::uint32_t limit);
  void dispatch(std::uint32_t index);
  int ready_fd(std::uint32_t index) const { return static_cast<int>(ready_[index].data.u64 & UINT32_MAX); }
  /// Returns whether there was any to close.
  bool close_all();

 private:
  friend class Descriptor;
  void enrol(Descriptor& handler, std::uint32_t events);
  void change(Descriptor& handler, std::uint32_t events);

  Fd epoll_;
  std::vector<Descriptor*> by_fd_;
  std::uint32_t serials_ = 0;
  std::array<epoll_event, max_events> ready_;
};

}  // namespace loopcore::detail
