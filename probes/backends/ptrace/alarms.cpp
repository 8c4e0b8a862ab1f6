#include "probes/backends/ptrace/alarms.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>

namespace loopscope::probes::ptrace {
namespace {

/// The last field of schedstat. 0 once the thread has gone.
std::uint64_t turns_in(const Descriptor& file) {
  std::array<char, 96> text{};
  const char* field =
      ::pread(file.get(), text.data(), text.size() - 1, 0) > 0 ? std::strrchr(text.data(), ' ') : nullptr;
  return field != nullptr ? std::strtoull(field, nullptr, 10) : 0;
}

}  // namespace

bool Alarms::set(trace::ThreadId thread) {
  if (alarms_.contains(thread)) return true;
  Descriptor file(::open(fmt::format("/proc/{}/task/{}/schedstat", thread.pid, thread.tid).c_str(),
                         O_RDONLY | O_CLOEXEC));
  const std::uint64_t turns = turns_in(file);
  if (turns != 0) alarms_.emplace(thread, Alarm{std::move(file), turns});
  return turns != 0;
}

void Alarms::read(const RecordReader& reader) {
  // The last moment at which they are known to have slept.
  const trace::Duration asleep_at = std::exchange(last_read_, Clock::now()).time_since_epoch();
  for (auto& [thread, alarm] : alarms_) {
    const std::uint64_t turns = turns_in(alarm.file);
    const record hit{.time_ns = static_cast<__u64>(asleep_at.count()),
                     .pid = static_cast<__u32>(thread.pid),
                     .tid = static_cast<__u32>(thread.tid),
                     .kind = RECORD_ALARM};
    const std::uint64_t before = std::exchange(alarm.turns, turns);
    if (turns != before) reader(hit);
    if (turns > before + 1) reader(hit);
  }
}

}  // namespace loopscope::probes::ptrace
