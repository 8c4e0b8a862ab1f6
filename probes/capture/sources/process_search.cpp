#include "probes/capture/sources/process_search.hpp"

#include <unistd.h>

#include "probes/process/background_thread.hpp"
#include "probes/process/duty_cycle.hpp"
#include "probes/process/live/procfs.hpp"
#include "probes/process/losses.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

constexpr std::chrono::milliseconds between_searches(250);

}  // namespace

ProcessSearch::ProcessSearch(std::unique_ptr<ProcessFilter> filter)
    : filter_(std::move(filter)), thread_(start_background_thread([this] { run(); })) {
  if (!thread_.joinable()) throw Error(failure_text("start a thread to search for processes", errno));
}

ProcessSearch::~ProcessSearch() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  lock.unlock();
  closing_.notify_all();
  thread_.join();
}

bool ProcessSearch::search() {
  const std::vector<pid_t> pids = all_processes();
  filter_->forget_all_but(pids);
  for (const pid_t pid : pids) {
    std::unique_lock lock(mutex_);
    if (is_closing_) return false;
    if (given_.contains(pid) || pid == ::getpid()) continue;
    lock.unlock();
    if (!filter_->takes(pid)) continue;
    lock.lock();
    given_.insert(pid);
    found_.push_back(pid);
  }
  return true;
}

void ProcessSearch::run() {
  DutyCycle searches({.per_cost = 300, .most = std::chrono::seconds(5)});
  for (;;) {
    if (searches.is_due(Clock::now())) {
      const DutyCycle::Run run(searches, Clock::now());
      if (!search()) return;
    }
    std::unique_lock lock(mutex_);
    if (closing_.wait_for(lock, between_searches, [&] { return is_closing_; })) return;
  }
}

std::vector<pid_t> ProcessSearch::take(const std::function<bool(pid_t)>& is_followed) {
  const std::scoped_lock lock(mutex_);
  if (found_.empty() && Clock::now() >= next_review_) {
    next_review_ = Clock::now() + between_searches;
    std::erase_if(given_, std::not_fn(is_followed));
  }
  return std::exchange(found_, {});
}

}  // namespace loopscope::probes
