#include "loopcore/internal/stream_state.hpp"

#include <csignal>

namespace loopcore::detail {
namespace {

/// As in libuv: then the other descriptors get their turn.
constexpr int max_reads_per_poll = 32;
/// An emptied buffer larger than this goes back to the heap.
constexpr std::size_t max_idle_buffer = 1 << 20;

/// A pipe has no MSG_NOSIGNAL, so SIGPIPE is held back and then taken.
ssize_t write_without_sigpipe(int fd, std::string_view bytes) {
  sigset_t sigpipe;
  sigset_t before;
  sigemptyset(&sigpipe);
  sigaddset(&sigpipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
  const ssize_t count = ::write(fd, bytes.data(), bytes.size());
  const int error = errno;
  const timespec no_wait{};
  if (count != static_cast<ssize_t>(bytes.size())) sigtimedwait(&sigpipe, nullptr, &no_wait);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = error;
  return count;
}

bool should_retry() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Ref<StreamState> StreamState::adopt(Core& core, Fd fd, bool is_socket) {
  Ref state(new StreamState);
  state->is_socket_ = is_socket;
  // If this fails, the descriptor is another handle's, and must stay open.
  const int number = fd.release();
  state->attach(core, number, 0);
  state->fd_ = Fd(number);
  return state;
}

void StreamState::update_interest() {
  const bool reads = has_reader_ && !paused_ && !read_ended_ && !connecting_;
  const bool writes = connecting_ || queued_bytes() != 0;
  want((reads ? std::uint32_t{EPOLLIN} : 0) | (writes ? std::uint32_t{EPOLLOUT} : 0));
}

void StreamState::on_ready(std::uint32_t events) {
  if (connecting_) return finish_connecting();
  if (events & EPOLLOUT) flush();
  if (events & EPOLLIN) read_some();
}

void StreamState::defer(Waiter waiter, std::error_code error) {
  if (!waiter.callback) return;
  auto call = [self = Ref(this), callback = std::move(waiter.callback), error]() mutable {
    if (self->is_open()) callback(error);
  };
  core().schedule(TaskKind::pending, std::move(call), waiter.where);
}

void StreamState::connect(const SocketAddress& address, OnOutcome on_connected, Location where) {
  on_connected_ = {std::move(on_connected), where};
  connecting_ = true;
  if (::connect(fd(), address.get(), address.size()) < 0 && errno != EINPROGRESS)
    return fail_connecting(last_error());
  update_interest();
}

void StreamState::finish_connecting() {
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(fd(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) return fail_connecting({error, std::system_category()});
  connecting_ = false;
  flush();
  if (!on_connected_.callback) return;
  core().run_callback(on_connected_.where, [this] { std::exchange(on_connected_.callback, {})({}); });
}

void StreamState::fail_connecting(std::error_code error) {
  connecting_ = false;
  defer(std::move(on_connected_), error);
  fail_writes(error);
  read_error_ = error;
  read_ended_ = true;
  defer_end();
  update_interest();
}

void StreamState::defer_end() {
  if (!on_data_) return;
  auto call = [reader = std::move(on_data_),
               on_end = std::move(on_end_.callback)](std::error_code error) mutable {
    if (on_end) on_end(error);
  };
  defer({std::move(call), on_end_.where}, read_error_);
}

void StreamState::read(Function<void(std::string_view)> on_data, OnOutcome on_end, Location where) {
  // The old callbacks go last, since they may own the stream.
  const auto old_on_data = std::exchange(on_data_, non_empty(std::move(on_data)));
  const auto old_on_end = std::exchange(on_end_, {std::move(on_end), where});
  has_reader_ = true;
  if (read_ended_) defer_end();
  set_paused(false);
}

void StreamState::set_paused(bool paused) {
  paused_ = paused;
  update_interest();
}

void StreamState::read_some() {
  const std::span<char> buffer = core().read_buffer();
  for (int reads = 0; reads < max_reads_per_poll && is_open() && !paused_ && core().may_run_more(); ++reads) {
    // recv() skips the checks that the file layer makes on read().
    const ssize_t count =
        is_socket_ ? recv(fd(), buffer.data(), buffer.size(), 0) : ::read(fd(), buffer.data(), buffer.size());
    if (count < 0 && should_retry()) return;
    if (count <= 0) return finish_reading(count < 0 ? last_error() : read_error_);
    core().run_kept_callback(*this, on_end_.where, on_data_, std::string_view(buffer.data(), count));
    if (static_cast<std::size_t>(count) < buffer.size()) return;
  }
}

void StreamState::finish_reading(std::error_code error) {
  read_error_ = error;
  read_ended_ = true;
  if (error) fail_writes(error);
  update_interest();
  // A stream that only its reader owned closes as the reader goes, after on_end.
  const auto on_data = std::move(on_data_);
  if (!on_end_.callback) return;
  core().run_callback(on_end_.where, [&] { std::exchange(on_end_.callback, {})(error); });
}

bool StreamState::write(std::string_view bytes, OnOutcome on_written, Location where) {
  if (ending_) throw std::logic_error("loopcore: the stream has been ended; write before end()");
  if (on_written)
    writes_.push_back({std::move(on_written), where, total_sent_ + queued_bytes() + bytes.size()});
  if (!write_error_ && !connecting_ && queued_bytes() == 0) bytes.remove_prefix(send_some(bytes));
  if (write_error_) {
    fail_writes(write_error_);
    return false;
  }
  outgoing_.append(bytes);
  report_sent();
  update_interest();
  owes_drain_ |= queued_bytes() >= Stream::high_water_mark;
  return queued_bytes() < Stream::high_water_mark;
}

std::size_t StreamState::send_some(std::string_view bytes) {
  if (bytes.empty()) return 0;
  const ssize_t count =
      is_socket_ ? send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL) : write_without_sigpipe(fd(), bytes);
  if (count < 0 && !should_retry()) read_error_ = write_error_ = last_error();
  if (count < 0) return 0;
  total_sent_ += count;
  return count;
}

void StreamState::report_sent() {
  while (!connecting_ && !writes_.empty() && writes_.front().position <= total_sent_)
    defer(writes_.pop_front(), {});
}

void StreamState::flush() {
  outgoing_sent_ += send_some(std::string_view(outgoing_).substr(outgoing_sent_));
  if (write_error_) return fail_writes(write_error_);
  // Waiting until half has gone keeps the copying linear.
  if (outgoing_sent_ >= queued_bytes()) outgoing_.erase(0, std::exchange(outgoing_sent_, 0));
  report_sent();
  update_interest();
  if (queued_bytes() != 0) return;
  if (outgoing_.capacity() > max_idle_buffer) outgoing_.shrink_to_fit();
  if (ending_) return shut_down();
  if (std::exchange(owes_drain_, false) && on_drain_) {
    defer({[this](std::error_code) { call_kept(*this, on_drain_); }, drain_where_}, {});
  }
}

void StreamState::on_drain(Callback callback, Location where) {
  drain_where_ = where;
  on_drain_ = non_empty(std::move(callback));
}

void StreamState::end(OnOutcome on_ended, Location where) {
  if (ending_) throw std::logic_error("loopcore: the stream has been ended already");
  ending_ = true;
  on_ended_ = {std::move(on_ended), where};
  if (write_error_) return fail_writes(write_error_);
  if (!connecting_ && queued_bytes() == 0) shut_down();
}

void StreamState::shut_down() {
  if (is_socket_)
    return defer(std::move(on_ended_), shutdown(fd(), SHUT_WR) < 0 ? last_error() : std::error_code());
  // In its turn, so that the callbacks of the last writes still run.
  auto close_pipe = [this, on_ended = std::move(on_ended_.callback)](std::error_code error) mutable {
    close();
    if (on_ended) on_ended(error);
  };
  defer({std::move(close_pipe), on_ended_.where}, {});
}

void StreamState::fail_writes(std::error_code error) {
  write_error_ = error;
  outgoing_ = {};
  outgoing_sent_ = 0;
  while (!writes_.empty()) defer(writes_.pop_front(), error);
  defer(std::move(on_ended_), error);
  // A reader that paused for a drain has to go on, or it would never learn of the error.
  if (std::exchange(owes_drain_, false)) paused_ = false;
  update_interest();
}

void StreamState::on_closed() {
  fd_ = Fd();
  outgoing_ = {};
  on_data_ = {};
  on_drain_ = {};
  on_end_ = {};
  on_connected_ = {};
  on_ended_ = {};
  while (!writes_.empty()) writes_.pop_front();
}

}  // namespace loopcore::detail
