#include "probes/process/losses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <system_error>
#include <utility>

#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

struct LossCounts {
  std::mutex mutex;
  std::vector<trace::Lost> waiting;
};

LossCounts& loss_counts() {
  // Never destroyed, since a detached thread may count a loss while the process exits.
  static auto& counts = *new LossCounts;
  return counts;
}

std::string_view fix_for(int error) {
  switch (error) {
    case EMFILE:
      return " Raise loopscope's limit on open files (ulimit -Hn).";
    case ENFILE:
      return " Raise the host's limit on open files (fs.file-max).";
    case EAGAIN:
      return " Raise loopscope's limit on threads (ulimit -u, or its cgroup's pids.max).";
    case ENOMEM:
      return " Give loopscope more memory.";
    default:
      return "";
  }
}

}  // namespace

std::string failure_text(std::string_view action, int error) {
  return fmt::format("cannot {}: {}.{}", action, std::generic_category().message(error), fix_for(error));
}

void count_loss(trace::Loss what, const std::string& cause) {
  LossCounts& counts = loss_counts();
  const std::scoped_lock lock(counts.mutex);
  for (trace::Lost& known : counts.waiting) {
    if (known.what != what || known.cause != cause) continue;
    ++known.count;
    return;
  }
  counts.waiting.push_back({what, 1, cause});
}

std::vector<trace::Lost> take_losses() {
  LossCounts& counts = loss_counts();
  const std::scoped_lock lock(counts.mutex);
  return std::exchange(counts.waiting, {});
}

void refuse_lost_readings(const std::vector<trace::Lost>& losses) {
  const auto lost = std::ranges::find(losses, trace::Loss::readings, &trace::Lost::what);
  if (lost != losses.end()) throw Error(lost->cause);
}

}  // namespace loopscope::probes
