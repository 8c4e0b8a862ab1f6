#include "exporters/server/server.hpp"

#include <CivetServer.h>
#include <fmt/core.h>
#include <prometheus/exposer.h>

#include <charconv>
#include <cstring>
#include <future>
#include <thread>
#include <utility>

#include "exporters/gzip.hpp"
#include "trace/error.hpp"

namespace loopscope::exporters {
namespace {

constexpr int default_seconds = 30;
constexpr int most_seconds = 120;
/// So that profiles never keep a scrape of the metrics waiting.
constexpr std::size_t server_threads = LiveProfiles::most_at_once + 2;

bool send(mg_connection* client, std::string_view bytes) {
  return mg_write(client, bytes.data(), bytes.size()) == static_cast<int>(bytes.size());
}

/// The body that follows ends with the connection.
bool send_head(mg_connection* client, int status, std::string_view headers) {
  return send(client, fmt::format("HTTP/1.1 {} {}\r\n{}Connection: close\r\n\r\n", status,
                                  mg_get_response_code_text(client, status), headers));
}

int refuse(mg_connection* client, int status, const std::string& reason) {
  // Go's pprof shows the reason only with this header.
  send_head(client, status, "Content-Type: text/plain; charset=utf-8\r\nX-Go-Pprof: 1\r\n");
  send(client, reason + "\n");
  return status;
}

/// Empty if it is not a number in range.
std::optional<int> seconds_in(const char* query) {
  constexpr int absent = -1;
  std::array<char, 16> text{};
  const int length =
      query == nullptr ? absent : mg_get_var(query, std::strlen(query), "seconds", text.data(), text.size());
  if (length == absent) return default_seconds;
  int seconds = 0;
  const std::string_view rest = std::from_chars(text.data(), text.data() + std::max(length, 0), seconds).ptr;
  const bool is_valid = (rest.empty() || rest == "s") && seconds >= 1 && seconds <= most_seconds;
  return is_valid ? std::optional(seconds) : std::nullopt;
}

int serve_profile(mg_connection* client, void* profiles) {
  const mg_request_info& request = *mg_get_request_info(client);
  if (std::string_view(request.request_method) != "GET") return refuse(client, 405, "Use GET.");
  const auto seconds = seconds_in(request.query_string);
  if (!seconds)
    return refuse(client, 400, fmt::format("seconds must be a whole number from 1 to {}.", most_seconds));
  Gzip gzip;
  bool has_begun = false;
  // Only a write shows that a client has gone, and should give up its place. This is a field with its default
  // value.
  const auto is_still_there = [&] {
    constexpr std::string_view no_frames_to_keep("\x40\x00", 2);
    if (!std::exchange(has_begun, true)) send_head(client, 200, "Content-Type: application/octet-stream\r\n");
    return send(client, gzip.compress_now(no_frames_to_keep));
  };
  const auto profile =
      static_cast<LiveProfiles*>(profiles)->collect(std::chrono::seconds(*seconds), is_still_there);
  if (!profile) {
    return refuse(client, 429,
                  fmt::format("{} profiles are being collected already. Try again when one has ended.",
                              LiveProfiles::most_at_once));
  }
  send(client, gzip.compress(*profile, true));
  return 200;
}

}  // namespace

struct Server::State final : prometheus::Collectable {
  std::vector<prometheus::MetricFamily> Collect() const override { return metrics.collect(); }

  Metrics metrics;
  LiveProfiles profiles;
  std::optional<prometheus::Exposer> exposer;
};

Server::Server(const std::string& address) : state_(std::make_shared<State>()) {
  // The exposer does not give out its web server, but that calls back as it starts, on this thread.
  thread_local const mg_context* started = nullptr;
  CivetCallbacks callbacks;
  callbacks.init_context = [](const mg_context* context) { started = context; };
  try {
    state_->exposer.emplace(address, server_threads, &callbacks).RegisterCollectable(state_);
  } catch (const std::exception& error) {
    throw Error(fmt::format("cannot serve metrics on {}: {}", address, error.what()));
  }
  mg_set_request_handler(const_cast<mg_context*>(started), "/debug/pprof/profile$", serve_profile,
                         &state_->profiles);
}

Server::~Server() {
  // The web server takes up to two seconds to notice that it is to stop, and the program's exit must not
  // wait.
  constexpr std::chrono::milliseconds for_last_replies(100);
  state_->profiles.close();
  // Its threads end first, so that none of them is the last to hold the state.
  std::packaged_task stop([state = state_] { state->exposer.reset(); });
  const std::future<void> stopped = stop.get_future();
  try {
    std::thread(std::move(stop)).detach();
    stopped.wait_for(for_last_replies);
  } catch (const std::system_error&) {
    state_->exposer.reset();
  }
}

int Server::port() const { return state_->exposer ? state_->exposer->GetListeningPorts().at(0) : 0; }

Metrics& Server::metrics() { return state_->metrics; }

LiveProfiles& Server::profiles() { return state_->profiles; }

}  // namespace loopscope::exporters
