// Each takes libuv's fastest way: handles in one array, a shared read buffer, and uv_try_write.
#include <uv.h>

#include <array>
#include <memory>

#include "tests/bench/loopcore/workloads.hpp"

namespace bench::on_libuv {
namespace {

struct Run {
  explicit Run(std::uint64_t count) : wanted(count) {
    uv_loop_init(&loop);
    loop.data = this;
  }

  static Run& of(const auto* handle) { return *static_cast<Run*>(handle->loop->data); }

  /// Counts one operation, and stops the loop after the last.
  bool wants_more() {
    if (++done == wanted) uv_stop(&loop);
    return done < wanted;
  }

  std::uint64_t finish() {
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_walk(
        &loop, [](uv_handle_t* handle, void*) { uv_close(handle, nullptr); }, nullptr);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    return done;
  }

  uv_loop_t loop{};
  std::uint64_t wanted;
  std::uint64_t done = 0;
};

uv_stream_t* stream_of(uv_tcp_t& tcp) { return reinterpret_cast<uv_stream_t*>(&tcp); }

void lend_buffer(uv_handle_t* /*handle*/, std::size_t /*size*/, uv_buf_t* lent) {
  static std::array<char, 64 << 10> buffer;
  *lent = uv_buf_init(buffer.data(), buffer.size());
}

void send_bytes(uv_stream_t* stream, std::string_view bytes) {
  const uv_buf_t buffer = uv_buf_init(const_cast<char*>(bytes.data()), bytes.size());
  uv_try_write(stream, &buffer, 1);
}

void accept_and_echo(uv_stream_t* listener, int /*status*/) {
  auto& server = *static_cast<uv_tcp_t*>(listener->data);
  uv_accept(listener, stream_of(server));
  uv_tcp_nodelay(&server, 1);
  uv_read_start(stream_of(server), lend_buffer, [](uv_stream_t* stream, ssize_t size, const uv_buf_t* read) {
    if (size > 0) send_bytes(stream, {read->base, static_cast<std::size_t>(size)});
  });
}

void start_pinging(uv_connect_t* request, int /*status*/) {
  uv_read_start(request->handle, lend_buffer, [](uv_stream_t* stream, ssize_t size, const uv_buf_t*) {
    if (size > 0 && Run::of(stream).wants_more()) send_bytes(stream, ping);
  });
  send_bytes(request->handle, ping);
}

void submit(uv_loop_t* loop, uv_work_t* request) {
  uv_queue_work(
      loop, request, [](uv_work_t*) {},
      [](uv_work_t* finished, int) {
        if (Run::of(finished).wants_more()) submit(finished->loop, finished);
      });
}

}  // namespace

std::uint64_t timers(std::uint64_t count) {
  Run run(count);
  const auto handles = std::make_unique_for_overwrite<uv_timer_t[]>(count);
  for (std::uint64_t timer = 0; timer < count; ++timer) {
    uv_timer_init(&run.loop, &handles[timer]);
    uv_timer_start(
        &handles[timer], [](uv_timer_t* fired) { Run::of(fired).wants_more(); }, delay_ms(timer), 0);
  }
  return run.finish();
}

std::uint64_t ping_pong(std::uint64_t count) {
  Run run(count);
  uv_tcp_t listener;
  uv_tcp_t server;
  uv_tcp_t client;
  for (uv_tcp_t* each : {&listener, &server, &client}) uv_tcp_init(&run.loop, each);
  sockaddr_in storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  int size = sizeof storage;
  uv_ip4_addr("127.0.0.1", 0, &storage);
  uv_tcp_bind(&listener, address, 0);
  listener.data = &server;
  uv_listen(stream_of(listener), 1, accept_and_echo);
  uv_tcp_getsockname(&listener, address, &size);
  uv_connect_t request;
  uv_tcp_nodelay(&client, 1);
  uv_tcp_connect(&request, &client, address, start_pinging);
  return run.finish();
}

std::uint64_t pool_round_trips(std::uint64_t count) {
  Run run(count);
  uv_work_t request;
  submit(&run.loop, &request);
  return run.finish();
}

std::uint64_t empty_iterations(std::uint64_t count) {
  Run run(count);
  uv_idle_t idle;
  uv_idle_init(&run.loop, &idle);
  uv_idle_start(&idle, [](uv_idle_t* handle) { Run::of(handle).wants_more(); });
  return run.finish();
}

}  // namespace bench::on_libuv
