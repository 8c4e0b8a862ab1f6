#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "probes/process/time_source.hpp"

namespace loopscope::probes {

/// Says which processes to trace.
class ProcessFilter {
 public:
  virtual ~ProcessFilter() = default;
  /// Each search begins with this. `pids` is in order.
  virtual void forget_all_but(const std::vector<pid_t>& /*pids*/) {}
  virtual bool takes(pid_t pid) = 0;
};

/// Searches the host's processes time and again. It has a thread of its own, since a search can take seconds.
class ProcessSearch {
 public:
  /// Throws Error if there is no thread to be had.
  explicit ProcessSearch(std::unique_ptr<ProcessFilter> filter);
  ~ProcessSearch();
  ProcessSearch(const ProcessSearch&) = delete;
  ProcessSearch& operator=(const ProcessSearch&) = delete;

  /// Those that have been found since the last call. One is given again only once it is no longer followed.
  std::vector<pid_t> take(const std::function<bool(pid_t)>& is_followed);

 private:
  void run();
  /// False once the search is closing.
  bool search();

  std::unique_ptr<ProcessFilter> filter_;
  Instant next_review_;

  std::mutex mutex_;  ///< for what follows
  std::condition_variable closing_;
  bool is_closing_ = false;
  std::vector<pid_t> found_;
  std::set<pid_t> given_;
  std::thread thread_;
};

}  // namespace loopscope::probes
