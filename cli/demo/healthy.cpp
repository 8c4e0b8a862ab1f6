// An echo server and its clients. Every callback is short, and the loop sleeps when there is nothing to do.
#include <fmt/core.h>

#include <list>
#include <vector>

#include "cli/demo/common.hpp"
#include "cli/demo/scenarios.hpp"
#include "exporters/text/words.hpp"
#include "loopcore/loopcore.hpp"

namespace loopscope::demo {
namespace {

using loopcore::Stream;

constexpr std::size_t client_count = 32;
constexpr std::string_view message = "Is there an echo in here?\n";

void echo(Stream& peer) {
  // A peer that does not read what it is sent is not read from either.
  peer.on_drain([&peer] { peer.resume(); });
  peer.read(
      [&peer](std::string_view bytes) {
        if (!peer.write(bytes)) peer.pause();
      },
      [&peer](std::error_code) { peer.close(); });
}

}  // namespace

std::string healthy() {
  loopcore::Loop loop;
  std::list<Stream> peers;
  const loopcore::Listener server = loopcore::listen_tcp(
      loop, {"127.0.0.1", 0}, [&](Stream peer) { echo(peers.emplace_back(std::move(peer))); });

  std::uint64_t bytes_echoed = 0;
  std::vector<Stream> clients(client_count);
  for (Stream& client : clients) {
    client = loopcore::connect_tcp(loop, server.local_endpoint());
    client.read([&](std::string_view bytes) { bytes_echoed += bytes.size(); });
  }
  const loopcore::Handle load = loop.set_interval(2ms, [&] {
    for (Stream& client : clients) client.write(message);
  });
  loop.set_timeout(1s, [&] { loop.stop(); });
  loop.run();
  return fmt::format("{} clients had {} messages echoed.\n", client_count,
                     exporters::count_text(bytes_echoed / message.size()));
}

}  // namespace loopscope::demo
