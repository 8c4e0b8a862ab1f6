// Byte streams: TCP, Unix sockets and pipes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>

#include "loopcore/loop.hpp"

namespace loopcore {

struct Endpoint {
  std::string host;  ///< a numeric IPv4 or IPv6 address; dns::lookup() gives one for a name
  std::uint16_t port = 0;
  bool operator==(const Endpoint&) const = default;
};

using OnOutcome = Function<void(std::error_code)>;

/// It keeps the loop alive while it connects, reads, or has bytes to write. Closing it discards those bytes.
class [[nodiscard]] Stream : public Handle {
 public:
  /// write() asks for a pause once this many bytes are queued.
  static constexpr std::size_t high_water_mark = 64 << 10;

  Stream() = default;
  /// Takes over a socket, a pipe or a terminal, and makes it non-blocking.
  Stream(Loop& loop, int fd);

  /// Starts to read. The bytes are valid until `on_data` returns. `on_end` runs once: with no error when the
  /// peer has finished writing, or with the error that broke the stream.
  void read(Function<void(std::string_view)> on_data, OnOutcome on_end = {},
            Location where = Location::current());
  void pause();
  void resume();

  /// Queues a copy of what the kernel does not take at once. False asks the caller to wait for on_drain().
  /// `on_written` runs in the pending phase.
  bool write(std::string_view bytes, OnOutcome on_written = {}, Location where = Location::current());
  /// Runs in the pending phase, each time that the queue empties after write() has returned false.
  void on_drain(Callback callback, Location where = Location::current());
  /// Tells the peer that nothing follows what is queued. A pipe, which has one direction, closes then.
  void end(OnOutcome on_ended = {}, Location where = Location::current());
  std::size_t queued_bytes() const;

  int fd() const;
  Endpoint local_endpoint() const;
  Endpoint peer_endpoint() const;

  explicit Stream(detail::Resource* state) : Handle(state) {}
};

class [[nodiscard]] Listener : public Handle {
 public:
  using Handle::Handle;
  /// Gives the port that the kernel chose for port 0.
  Endpoint local_endpoint() const;
};

/// Throws std::system_error if it cannot listen. TCP streams have Nagle's algorithm off.
Listener listen_tcp(Loop& loop, const Endpoint& endpoint, Function<void(Stream)> on_connection,
                    Location where = Location::current());
/// On a Unix socket, whose file is removed when the listener closes.
Listener listen_pipe(Loop& loop, const std::string& path, Function<void(Stream)> on_connection,
                     Location where = Location::current());

/// The stream takes reads and writes at once. A failure is reported in the pending phase.
Stream connect_tcp(Loop& loop, const Endpoint& endpoint, OnOutcome on_connected = {},
                   Location where = Location::current());
Stream connect_pipe(Loop& loop, const std::string& path, OnOutcome on_connected = {},
                    Location where = Location::current());

struct Pipe {
  Stream reader;
  Stream writer;
};

Pipe make_pipe(Loop& loop);

}  // namespace loopcore
