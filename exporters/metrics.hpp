#pragma once

#include <memory>

#include "trace/analysis/analysis.hpp"
#include "trace/analysis/state/meter.hpp"

namespace loopscope::exporters {

/// Serves Prometheus metrics from a thread of its own. docs/watch.md lists them.
class MetricsServer {
 public:
  /// `address` is numeric, as in "127.0.0.1:9464" or "[::1]:0". Throws Error if it cannot be bound.
  explicit MetricsServer(const std::string& address);
  ~MetricsServer();

  int port() const;
  void count(trace::Analysis::Moment moment, const trace::Finding& finding);
  void count_ignored(trace::FindingKind kind);
  /// What is served until the next call.
  void publish(const trace::Meter& meter, std::uint64_t dropped_lines);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace loopscope::exporters
