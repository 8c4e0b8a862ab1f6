#pragma once

#include "probes/process/backoff.hpp"
#include "trace/service.hpp"

namespace loopscope::probes {

/// The unit, the container and the pod's UID, from the text of /proc/PID/cgroup.
trace::Service service_in_cgroups(const std::string& cgroups);

/// A title often repeats the arguments, so this ends before the first word that looks like one.
std::string name_in_title(const std::string& title);

/// Knows which service each process belongs to. A process may set its title, or be moved, as it starts.
class ServiceDirectory {
 public:
  void add(pid_t pid);
  void remove(pid_t pid);
  /// Reads again those that are due.
  void refresh();
  const trace::Services& services() const { return services_; }

 private:
  struct Readings {
    Backoff pace;
    int renames = 0;
  };

  trace::Services services_;
  std::map<pid_t, Readings> readings_;
};

}  // namespace loopscope::probes
