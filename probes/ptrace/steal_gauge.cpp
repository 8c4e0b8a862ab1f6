#include "probes/ptrace/steal_gauge.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

namespace loopscope::probes::ptrace {

CpuUse use_of(const cpu_set_t& cpus, std::istream& stat) {
  const trace::Duration tick = trace::Duration(std::chrono::seconds(1)) / ::sysconf(_SC_CLK_TCK);
  constexpr std::string_view label = "cpu";
  CpuUse use;
  std::string line;
  std::getline(stat, line);  // the sum over all CPUs
  while (std::getline(stat, line) && line.starts_with(label)) {
    std::int64_t cpu = 0, user = 0, nice = 0, system = 0, idle = 0, iowait = 0, irq = 0, softirq = 0,
                 steal = 0;
    std::istringstream(line.substr(label.size())) >> cpu >> user >> nice >> system >> idle >> iowait >> irq >>
        softirq >> steal;
    if (!CPU_ISSET(cpu, &cpus)) continue;
    use.worked += (user + nice + system + irq + softirq) * tick;
    use.idle += (idle + iowait) * tick;
    use.stolen += steal * tick;
  }
  return use;
}

CpuUse use_of_own_cpus() {
  cpu_set_t own{};
  ::sched_getaffinity(0, sizeof own, &own);
  std::ifstream stat("/proc/stat");
  return use_of(own, stat);
}

void StealGauge::note(Instant now, const CpuUse& use) {
  // Steal comes in bursts, with gaps longer than one reading.
  constexpr std::chrono::duration<double> memory = std::chrono::seconds(1);
  const std::chrono::duration<double> stolen = use.stolen - use_.stolen;
  const auto wanted = stolen + (use.worked - use_.worked);
  if (stolen.count() > 0) busy_until_ = now + std::chrono::duration_cast<trace::Duration>(memory);
  const auto remembered = std::min<std::chrono::duration<double>>(memory, now - began_);
  if (wanted.count() > 0)
    stolen_share_ = std::lerp(stolen_share_, stolen / wanted, std::min(1.0, (now - read_at_) / remembered));
  has_spare_cpu_ = use.idle - use_.idle > (now - read_at_) / 4;
  read_at_ = now;
  use_ = use;
}

trace::Duration StealGauge::least_time_between_stops() const {
  constexpr std::chrono::milliseconds longest{25};
  constexpr double share_for_longest = 0.25;
  return std::chrono::round<trace::Duration>(longest * std::min(1.0, stolen_share_ / share_for_longest));
}

}  // namespace loopscope::probes::ptrace
