#include "loopcore/internal/stream_state.hpp"
#include "loopcore/stream.hpp"

namespace loopcore {
namespace {

constexpr int max_accepts_per_poll = 64;
constexpr auto accept_retry_delay = std::chrono::milliseconds(20);

class Acceptor final : public detail::Descriptor {
 public:
  Acceptor(Function<void(Stream)> on_connection, Location where)
      : on_connection_(detail::non_empty(std::move(on_connection))), where_(where) {}

  void listen(Loop& loop, const detail::SocketAddress& address, const std::string& name) {
    socket_ = address.open_socket();
    const int on = 1;
    setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    detail::checked(bind(socket_.get(), address.get(), address.size()), "listen on", name);
    detail::checked(::listen(socket_.get(), SOMAXCONN), "listen on", name);
    if (address.get()->sa_family == AF_UNIX) file_ = name;
    attach(loop.core(), socket_.get(), EPOLLIN);
  }

  void on_ready(std::uint32_t /*events*/) override {
    for (int count = 0; count < max_accepts_per_poll && is_open() && core().may_run_more(); ++count) {
      detail::Fd connection(accept4(fd(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (connection.get() < 0) {
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) rest();
        return;
      }
      Stream stream(detail::StreamState::adopt(core(), std::move(connection), true).get());
      core().run_kept_callback(*this, where_, on_connection_, std::move(stream));
    }
  }

 private:
  /// The socket stays ready, so polling it would spin. Connections wait in the backlog meanwhile.
  void rest() {
    want(0);
    set_active(true);
    retry_ = core().loop().set_timeout(
        accept_retry_delay, [this] { want(EPOLLIN); }, where_);
    retry_.unref();
  }

  void on_closed() override {
    retry_.close();
    if (!file_.empty()) unlink(file_.c_str());
    socket_ = detail::Fd();
    on_connection_ = {};
  }

  detail::Fd socket_;
  std::string file_;
  Handle retry_;
  Function<void(Stream)> on_connection_;
  Location where_;
};

Listener listen_on(Loop& loop, const detail::SocketAddress& address, const std::string& name,
                   Function<void(Stream)> on_connection, Location where) {
  auto* acceptor = new Acceptor(std::move(on_connection), where);
  Listener listener(acceptor);
  acceptor->listen(loop, address, name);
  return listener;
}

}  // namespace

Endpoint Listener::local_endpoint() const {
  return detail::SocketAddress::of_socket(static_cast<Acceptor&>(resource()).fd(), getsockname).endpoint();
}

Listener listen_tcp(Loop& loop, const Endpoint& endpoint, Function<void(Stream)> on_connection,
                    Location where) {
  return listen_on(loop, detail::SocketAddress::of(endpoint),
                   endpoint.host + " port " + std::to_string(endpoint.port), std::move(on_connection), where);
}

Listener listen_pipe(Loop& loop, const std::string& path, Function<void(Stream)> on_connection,
                     Location where) {
  return listen_on(loop, detail::SocketAddress::of_path(path), path, std::move(on_connection), where);
}

}  // namespace loopcore
