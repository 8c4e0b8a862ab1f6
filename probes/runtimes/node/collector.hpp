#pragma once

#include "probes/runtimes/node/environment.hpp"

namespace loopscope::probes::node {

/// Reads what a stall's verdict needs to know of V8's garbage collector.
class Collector {
 public:
  void read(Process& process, const Build& build, Address isolate, trace::StallSample& sample);

 private:
  /// Node's platform threads, which it starts before any loop. They also compile, which is little beside
  /// that.
  std::optional<std::vector<pid_t>> helpers_;
};

}  // namespace loopscope::probes::node
