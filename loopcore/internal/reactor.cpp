#include "loopcore/internal/reactor.hpp"

#include <algorithm>

#include "loopcore/internal/core.hpp"

namespace loopcore::detail {

void Descriptor::attach(Core& core, int fd, std::uint32_t events) {
  fd_ = fd;
  core.reactor().enrol(*this, events);
  open(core);
  set_active(events != 0);
}

void Descriptor::want(std::uint32_t events) {
  core().reactor().change(*this, events);
  set_active(events != 0);
}

void Descriptor::close() {
  Reactor& reactor = core().reactor();
  // This fails only if the owner of a registered descriptor has closed it already.
  if (wanted_ != 0) epoll_ctl(reactor.fd(), EPOLL_CTL_DEL, fd_, nullptr);
  reactor.by_fd_[fd_] = nullptr;
  const auto share = leave_loop();
  on_closed();
}

Reactor::Reactor() : epoll_(checked(epoll_create1(EPOLL_CLOEXEC), "make an epoll descriptor")) {}

void Reactor::enrol(Descriptor& handler, std::uint32_t events) {
  if (handler.fd_ < 0)
    fail(std::make_error_code(std::errc::bad_file_descriptor), "poll a negative descriptor");
  const auto fd = static_cast<std::size_t>(handler.fd_);
  if (fd < by_fd_.size() && by_fd_[fd])
    fail(std::make_error_code(std::errc::file_exists), "add a second handle for descriptor",
         std::to_string(fd));
  handler.serial_ = ++serials_;
  change(handler, events);
  if (fd >= by_fd_.size()) by_fd_.resize(fd + 1);
  by_fd_[fd] = &handler;
}

void Reactor::change(Descriptor& handler, std::uint32_t events) {
  if (events == handler.wanted_) return;
  // epoll reports a hang-up whatever is asked for, so a handler that wants nothing has to leave it.
  const int operation = events == 0 ? EPOLL_CTL_DEL : handler.wanted_ == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
  epoll_event event{events, {.u64 = std::uint64_t{handler.serial_} << 32 | handler.fd_}};
  if (epoll_ctl(fd(), operation, handler.fd_, &event) < 0) {
    const std::error_code error = last_error();
    fail(error, "poll descriptor", std::to_string(handler.fd_));
  }
  handler.wanted_ = events;
}

std::uint32_t Reactor::wait(int timeout_ms, std::uint32_t limit) {
  const int ready =
      epoll_wait(fd(), ready_.data(), static_cast<int>(std::min(limit, max_events)), timeout_ms);
  return ready < 0 && errno == EINTR ? 0 : checked(ready, "poll");
}

void Reactor::dispatch(std::uint32_t index) {
  // An earlier callback may have closed the descriptor, and even have been given its number again.
  const Ref<Descriptor> handler(by_fd_[ready_fd(index)]);
  if (!handler || handler->serial_ != ready_[index].data.u64 >> 32 || handler->wanted_ == 0) return;
  // The read or write that follows an error or a hang-up is what finds out about it.
  const std::uint32_t events = ready_[index].events;
  const std::uint32_t wanted = handler->wanted_ & (events & (EPOLLERR | EPOLLHUP) ? UINT32_MAX : events);
  if (wanted != 0) handler->on_ready(wanted);
}

bool Reactor::close_all() {
  bool closed = false;
  for (std::size_t fd = 0; fd < by_fd_.size(); ++fd) {
    if (!by_fd_[fd]) continue;
    by_fd_[fd]->close();
    closed = true;
  }
  return closed;
}

}  // namespace loopcore::detail
