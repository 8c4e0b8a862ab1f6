#pragma once

#include <memory>

#include "exporters/server/live_profiles.hpp"
#include "exporters/server/metrics.hpp"

namespace loopscope::exporters {

/// Serves metrics and profiles over HTTP, from threads of its own. docs/watch.md describes both.
class Server {
 public:
  /// `address` is numeric, as in "127.0.0.1:19470" or "[::1]:0". Throws Error if it cannot be bound.
  explicit Server(const std::string& address);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  int port() const;
  Metrics& metrics();
  LiveProfiles& profiles();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace loopscope::exporters
