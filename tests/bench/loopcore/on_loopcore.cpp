#include "loopcore/loopcore.hpp"
#include "tests/bench/loopcore/workloads.hpp"

namespace bench::on_loopcore {

using namespace loopcore;

std::uint64_t timers(std::uint64_t count) {
  Loop loop;
  std::uint64_t fired = 0;
  for (std::uint64_t timer = 0; timer < count; ++timer)
    loop.set_timeout(std::chrono::milliseconds(delay_ms(timer)), [&fired] { ++fired; });
  loop.run();
  return fired;
}

std::uint64_t ping_pong(std::uint64_t count) {
  Loop loop;
  std::uint64_t pongs = 0;
  Stream server;
  const Listener listener = listen_tcp(loop, {"127.0.0.1", 0}, [&](Stream accepted) {
    server = std::move(accepted);
    server.read([&](std::string_view bytes) { server.write(bytes); });
  });
  Stream client = connect_tcp(loop, listener.local_endpoint());
  client.read([&](std::string_view) {
    if (++pongs == count) return loop.stop();
    client.write(ping);
  });
  client.write(ping);
  loop.run();
  return pongs;
}

std::uint64_t pool_round_trips(std::uint64_t count) {
  Loop loop;
  std::uint64_t done = 0;
  Callback submit = [&] {
    queue_work(
        loop, [] {},
        [&](const Result<void>&) {
          if (++done < count) submit();
        });
  };
  submit();
  loop.run();
  return done;
}

std::uint64_t empty_iterations(std::uint64_t count) {
  Loop loop;
  std::uint64_t iterations = 0;
  const Handle idle = loop.on_idle([&] {
    if (++iterations == count) loop.stop();
  });
  loop.run();
  return iterations;
}

}  // namespace bench::on_loopcore
