#include "loopcore/stream.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "loopcore/internal/stream_state.hpp"

namespace loopcore {
namespace {

using detail::checked;
using detail::SocketAddress;
using detail::StreamState;

/// Keeps the state alive through a call that drops a callback which owns the stream.
detail::Ref<StreamState> state_of(detail::Resource& resource) {
  return detail::Ref(&static_cast<StreamState&>(resource));
}

Stream adopt_descriptor(Loop& loop, int fd) {
  struct stat status {};
  const std::string name = std::to_string(fd);
  checked(fstat(fd, &status), "make a stream of descriptor", name);
  if (!S_ISSOCK(status.st_mode) && !S_ISFIFO(status.st_mode) && !isatty(fd)) {
    throw std::system_error(
        std::make_error_code(std::errc::invalid_argument),
        "descriptor " + name + " is no socket, pipe or terminal; use loopcore::fs for a file");
  }
  checked(fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK), "make a stream of descriptor", name);
  return Stream(StreamState::adopt(loop.core(), detail::Fd(fd), S_ISSOCK(status.st_mode)).get());
}

Stream connect_to(Loop& loop, const SocketAddress& address, OnOutcome on_connected, Location where) {
  const auto state = StreamState::adopt(loop.core(), address.open_socket(), true);
  Stream stream(state.get());
  state->connect(address, std::move(on_connected), where);
  return stream;
}

}  // namespace

Stream::Stream(Loop& loop, int fd) : Stream(adopt_descriptor(loop, fd)) {}

void Stream::read(Function<void(std::string_view)> on_data, OnOutcome on_end, Location where) {
  state_of(resource())->read(std::move(on_data), std::move(on_end), where);
}

void Stream::pause() { state_of(resource())->set_paused(true); }

void Stream::resume() { state_of(resource())->set_paused(false); }

bool Stream::write(std::string_view bytes, OnOutcome on_written, Location where) {
  return state_of(resource())->write(bytes, std::move(on_written), where);
}

void Stream::on_drain(Callback callback, Location where) {
  state_of(resource())->on_drain(std::move(callback), where);
}

void Stream::end(OnOutcome on_ended, Location where) {
  state_of(resource())->end(std::move(on_ended), where);
}

std::size_t Stream::queued_bytes() const { return is_open() ? state_of(resource())->queued_bytes() : 0; }

int Stream::fd() const { return state_of(resource())->fd(); }

Endpoint Stream::local_endpoint() const { return SocketAddress::of_socket(fd(), getsockname).endpoint(); }

Endpoint Stream::peer_endpoint() const { return SocketAddress::of_socket(fd(), getpeername).endpoint(); }

Stream connect_tcp(Loop& loop, const Endpoint& endpoint, OnOutcome on_connected, Location where) {
  return connect_to(loop, SocketAddress::of(endpoint), std::move(on_connected), where);
}

Stream connect_pipe(Loop& loop, const std::string& path, OnOutcome on_connected, Location where) {
  return connect_to(loop, SocketAddress::of_path(path), std::move(on_connected), where);
}

Pipe make_pipe(Loop& loop) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {Stream(loop, ends[0]), Stream(loop, ends[1])};
}

}  // namespace loopcore
