#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>

#include "trace/analysis/profile/sample_log.hpp"
#include "trace/analysis/report.hpp"
#include "trace/service.hpp"

namespace loopscope::exporters {

/// Collects the samples of a stream of events, but only while someone waits for a profile.
class LiveProfiles {
 public:
  static constexpr std::size_t most_at_once = 4;

  /// For the tracer's thread.
  void on_event(const trace::Event& event, const trace::Services& services);
  /// For any other. It waits that long, and gives pprof's format, not compressed. Empty if there are too
  /// many.
  /// It calls `is_wanted` as it begins and then each second, and ends early if that says no.
  std::optional<std::string> collect(trace::Duration length, const std::function<bool()>& is_wanted);
  /// Ends every wait, now and later.
  void close();

 private:
  struct Collection {
    trace::SampleLog log;
    trace::Services services;
  };

  std::mutex mutex_;  ///< for what follows
  std::condition_variable closing_;
  bool is_closed_ = false;
  std::uint32_t sample_rate_ = 0;
  std::list<Collection> collections_;
};

}  // namespace loopscope::exporters
