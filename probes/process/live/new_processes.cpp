#include "probes/process/live/new_processes.hpp"

#include <fcntl.h>

#include <array>
#include <cstring>
#include <utility>

#include "probes/process/live/procfs.hpp"

namespace loopscope::probes {
namespace {

/// Past this many new ids, it is quicker to list those that still exist.
constexpr pid_t most_tried = 1000;

/// The last field of /proc/loadavg.
pid_t newest_id(const Descriptor& load_average) {
  std::array<char, 128> text{};
  if (::pread(load_average.get(), text.data(), text.size() - 1, 0) <= 0) return 0;
  const char* field = std::strrchr(text.data(), ' ');
  return field != nullptr ? std::atoi(field) : 0;
}

}  // namespace

NewProcesses::NewProcesses() : load_average_(::open("/proc/loadavg", O_RDONLY | O_CLOEXEC)) {}

std::vector<Birth> NewProcesses::take() {
  std::vector<Birth> births;
  const auto add = [&](pid_t id) {
    const auto birth = birth_of(id);
    if (birth) births.push_back(*birth);
    return birth.has_value();
  };
  for (const pid_t id : std::exchange(unseen_, {})) add(id);
  const pid_t before = std::exchange(newest_, newest_id(load_average_));
  if (before == 0 || newest_ < before || newest_ - before > most_tried) {
    for (const pid_t id : all_processes()) add(id);
    return births;
  }
  for (pid_t id = before + 1; id <= newest_; ++id) {
    if (!add(id)) unseen_.push_back(id);
  }
  return births;
}

}  // namespace loopscope::probes
