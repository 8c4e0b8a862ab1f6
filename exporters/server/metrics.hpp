#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "exporters/server/slots.hpp"
#include "trace/analysis/analysis.hpp"
#include "trace/analysis/state/meter.hpp"
#include "trace/service.hpp"

namespace prometheus {
struct MetricFamily;
}

namespace loopscope::exporters {

/// The metrics of `watch`. They are put into series only when someone asks.
class Metrics {
 public:
  using Counts = std::array<std::uint64_t, trace::finding_names.size()>;

  /// Each process's sampled time, by route_label.
  using RouteTimes = std::map<std::int32_t, std::map<trace::Request, trace::Duration>>;

  /// What is renewed at intervals.
  struct Figures {
    trace::Meter meter;
    trace::Services services;
    std::map<std::int32_t, std::size_t> process_numbers;
    std::map<trace::ThreadId, std::size_t> worker_numbers;
    std::set<std::string> job_kinds;  ///< that have a label of their own
    trace::Duration unix_time{};
    RouteTimes routes;
  };
  /// What is renewed as it happens.
  struct Counters {
    Counts findings{};
    Counts ignored{};
    std::map<std::int32_t, Counts> by_process;
    std::uint64_t dropped_lines = 0;
  };

  Metrics() { publish({}, {}, 0); }

  // These are for one thread.
  void count(trace::Analysis::Moment moment, const trace::Finding& finding);
  void count_sample(std::int32_t pid, const trace::StackSample& sample);
  void count_ignored(trace::FindingKind kind);
  void publish(const trace::Meter& meter, const trace::Services& services, std::uint64_t dropped_lines);

  /// For any thread.
  std::vector<prometheus::MetricFamily> collect() const;

 private:
  static constexpr std::size_t max_processes = 4096;
  static constexpr std::size_t max_workers = 64;   ///< of all processes together
  static constexpr std::size_t max_routes = 2000;  ///< likewise
  static constexpr std::size_t max_routes_per_process = 200;

  std::map<std::uint64_t, std::set<trace::FindingKind>> counted_as_;  ///< by the id of an ongoing finding
  Slots<std::int32_t> processes_{max_processes};
  Slots<trace::ThreadId> workers_{max_workers};
  std::set<std::string> job_kinds_;
  RouteTimes routes_;
  std::size_t route_count_ = 0;

  mutable std::mutex mutex_;  ///< for what follows
  std::shared_ptr<const Figures> figures_;
  Counters counters_;
};

}  // namespace loopscope::exporters
