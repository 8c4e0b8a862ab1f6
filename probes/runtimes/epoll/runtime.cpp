#include "probes/runtimes/epoll/runtime.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "probes/arch/cpu.h"
#include "probes/runtimes/stacks/interpreter.hpp"

namespace loopscope::probes::epoll {
namespace {

using namespace std::chrono_literals;

class Loop : public NativeLoop {
 public:
  Loop(EpollRuntime& runtime, pid_t tid, int fd) : NativeLoop(runtime, tid), runtime_(runtime), fd_(fd) {}
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() override { runtime_.release(fd_); }

  Address address() const override { return {static_cast<std::uint64_t>(fd_)}; }
  std::optional<LoopReading> read() override {
    const bool is_waiting = runtime_.awaited_by(tid()) == fd_;
    if (!is_waiting && !runtime_.is_still_loop(tid(), fd_)) return std::nullopt;
    is_starting_ = is_starting_ && !is_waiting && runtime_.may_be_starting(tid());
    return LoopReading{.epoll_fd = fd_, .has_work = true};
  }
  LoopPlace place() override { return is_starting_ ? LoopPlace{trace::Phase::startup} : LoopPlace{}; }
  bool needs_ebpf() const override { return true; }
  QueueDepths depths() override { return {}; }
  void read_progress(trace::StallSample& /*sample*/, bool /*is_new_stall*/) override {}
  StackReading read_stack(const Snapshot& taken) override {
    note_interpreter(runtime_);
    return NativeLoop::read_stack(taken);
  }
  std::string what_keeps_it_awake() override { return {}; }
  loop_addresses addresses() override { return {}; }

 private:
  EpollRuntime& runtime_;
  int fd_;
  bool is_starting_ = true;
};

}  // namespace

std::unique_ptr<Runtime> recognise(const Program& program) {
  if (program.process->descriptors().epoll_sets().empty()) return nullptr;
  return std::make_unique<EpollRuntime>(program, NativeCode{find_interpreter(*program.modules)});
}

std::optional<int> EpollRuntime::awaited_by(pid_t tid) const {
  const auto sleep = process().sleep_of(tid);
  return sleep ? sleep->epoll_fd() : std::nullopt;
}

EpollRuntime::Set& EpollRuntime::examine(int fd) {
  Set& set = sets_[fd];
  const Instant began = Clock::now();
  if (!set.listings.is_due(began)) return set;
  const DutyCycle::Run listing(set.listings, began);
  const std::vector<EpollEntry> entries = descriptors().epoll_entries(fd);
  set.is_empty = entries.empty();
  set.standing = find_standing(descriptors(), entries);
  return set;
}

void EpollRuntime::saw_waiting(pid_t tid, int fd) {
  Set& set = sets_[fd];
  const pid_t before = std::exchange(set.waiter, tid);
  if (before == 0 || before == tid || !process().cpu_times_of(before)) return;
  set.is_shared = true;
  note_once(
      fmt::format("Threads of process {} take turns at one epoll descriptor, as in Go or Tokio, so none of "
                  "them is traced as "
                  "its loop.",
                  process().pid()));
}

bool EpollRuntime::is_loop_of_waiter(pid_t tid, int fd) {
  constexpr int waits_of_a_loop = 3;
  saw_waiting(tid, fd);
  Set& set = examine(fd);
  const trace::Duration ran = process().cpu_times_of(tid).value_or(CpuTimes{}).running;
  if (std::exchange(set.waiter_ran, ran) != ran) ++set.waits;
  return set.owner == 0 && !set.is_shared &&
         (set.standing || (!set.is_empty && set.waits >= waits_of_a_loop));
}

std::optional<pid_t> EpollRuntime::survey_threads() {
  const Instant began = Clock::now();
  if (!surveys_.is_due(began)) return active_;
  const DutyCycle::Run survey(surveys_, began);
  std::vector<pid_t> active;
  for (const pid_t tid : process().threads()) {
    const auto sleep = process().sleep_of(tid);
    if (!sleep || !cpu_is_parked(sleep->syscall)) active.push_back(tid);
    if (const auto fd = sleep ? sleep->epoll_fd() : std::nullopt) saw_waiting(tid, *fd);
  }
  const auto only =
      active.size() > 1 ? std::nullopt : std::optional(active.empty() ? process().pid() : active.front());
  if (std::exchange(active_, only) != only) active_since_ = began;
  return active_;
}

bool EpollRuntime::is_inherited(int fd, const EpollEntry& standing) const {
  const auto parent = process().parent();
  return parent && parent->descriptors().is_epoll(fd) &&
         std::ranges::count(parent->descriptors().epoll_entries(fd), standing) != 0;
}

bool EpollRuntime::has_set(pid_t tid) const {
  return std::ranges::any_of(
      sets_, [&](const auto& entry) { return entry.second.owner == tid || entry.second.waiter == tid; });
}

std::vector<int> EpollRuntime::unclaimed_sets(pid_t tid) {
  const auto is_claimed = [&](int fd) {
    const Set& set = sets_[fd];
    return set.owner != 0 || set.is_shared || (set.waiter != 0 && set.waiter != tid);
  };
  std::vector<int> all = descriptors().epoll_sets();
  std::stable_partition(all.begin(), all.end(), is_claimed);
  // A set may have a second descriptor, as Tokio's has. What they watch tells that they are one.
  std::vector<EpollEntry> seen;
  std::vector<int> unclaimed;
  for (const int fd : all) {
    const auto standing = sets_[fd].standing && is_claimed(fd) ? sets_[fd].standing : examine(fd).standing;
    if (!standing || std::ranges::count(seen, *standing) != 0) continue;
    seen.push_back(*standing);
    if (!is_claimed(fd) && !is_inherited(fd, *standing)) unclaimed.push_back(fd);
  }
  return unclaimed;
}

std::optional<int> EpollRuntime::find_held_loop(pid_t tid) {
  constexpr auto steady_for = 50ms;
  const auto is_own = [&](const auto& entry) { return entry.second.owner == tid; };
  if (survey_threads() != tid || Clock::now() - active_since_ < steady_for ||
      std::ranges::any_of(sets_, is_own))
    return std::nullopt;
  const std::vector<int> unclaimed = unclaimed_sets(tid);
  return unclaimed.empty() ? std::nullopt : std::optional(unclaimed.front());
}

std::unique_ptr<LoopReader> EpollRuntime::find_loop(pid_t tid) {
  // A descriptor's number is used again.
  std::erase_if(sets_, [&](const auto& entry) {
    return entry.second.owner == 0 && !descriptors().is_epoll(entry.first);
  });
  std::optional<int> fd = awaited_by(tid);
  if (fd && !is_loop_of_waiter(tid, *fd)) return nullptr;
  if (!fd) fd = find_held_loop(tid);
  return fd ? open_loop(tid, {static_cast<std::uint64_t>(*fd)}) : nullptr;
}

std::unique_ptr<LoopReader> EpollRuntime::open_loop(pid_t tid, Address loop) {
  const auto fd = static_cast<int>(loop.value);
  sets_[fd].owner = tid;
  return std::make_unique<Loop>(*this, tid, fd);
}

bool EpollRuntime::is_still_loop(pid_t tid, int fd) {
  survey_threads();
  // A server's set is large and stays, so it is not listed again.
  Set& set = sets_[fd].standing ? sets_[fd] : examine(fd);
  if (descriptors().is_epoll(fd) && !set.is_empty)
    return !set.is_shared && (set.waiter == 0 || set.waiter == tid);
  set = {};
  return false;
}

}  // namespace loopscope::probes::epoll
