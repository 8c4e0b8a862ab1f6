#include "probes/runtimes/epoll/runtime.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "probes/arch/cpu.h"
#include "probes/runtimes/stacks/interpreter.hpp"
#include "probes/runtimes/stacks/stack_reader.hpp"

namespace loopscope::probes::epoll {
namespace {

using namespace std::chrono_literals;

class Loop : public LoopReader {
 public:
  Loop(EpollRuntime& runtime, pid_t tid, int fd) : runtime_(runtime), tid_(tid), fd_(fd) {}
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() override { runtime_.release(fd_); }

  Address address() const override { return {static_cast<std::uint64_t>(fd_)}; }
  std::optional<LoopReading> read() override {
    if (awaited_by(runtime_.pid(), tid_) != fd_ && !runtime_.is_still_loop(tid_, fd_)) return std::nullopt;
    return LoopReading{.epoll_fd = fd_, .has_work = true};
  }
  LoopPlace place() override { return {}; }
  QueueDepths depths() override { return {}; }
  void read_marks(trace::StallSample& /*sample*/, bool /*is_new_stall*/) override {}
  StackReading read_stack(const Snapshot& taken) override {
    note_interpreter(runtime_);
    return probes::read_stack(taken, runtime_.native_frames(), nullptr);
  }
  std::string wakeful_handle() override { return {}; }
  loop_addresses addresses() override { return {}; }

 private:
  EpollRuntime& runtime_;
  pid_t tid_;
  int fd_;
};

}  // namespace

EpollRuntime::Set& EpollRuntime::examine(int fd) {
  Set& set = sets_[fd];
  const Instant began = Clock::now();
  if (!set.listings.is_due(began)) return set;
  const DutyCycle::Run listing(set.listings, began);
  const std::vector<Watch> watches = watches_of(pid(), fd);
  set.is_empty = watches.empty();
  set.standing = find_standing(pid(), watches);
  return set;
}

void EpollRuntime::saw_waiting(pid_t tid, int fd) {
  Set& set = sets_[fd];
  const pid_t before = std::exchange(set.waiter, tid);
  if (before == 0 || before == tid || !cpu_times_of({pid(), before})) return;
  set.is_shared = true;
  note_once(
      fmt::format("Threads of process {} take turns at one epoll descriptor, as in Go or Tokio, so none of "
                  "them is traced as "
                  "its loop.",
                  pid()));
}

bool EpollRuntime::is_loop_of_waiter(pid_t tid, int fd) {
  constexpr int waits_of_a_loop = 3;
  saw_waiting(tid, fd);
  Set& set = examine(fd);
  const trace::Duration ran = cpu_times_of({pid(), tid}).value_or(CpuTimes{}).running;
  if (std::exchange(set.waiter_ran, ran) != ran) ++set.waits;
  return set.owner == 0 && !set.is_shared &&
         (set.standing || (!set.is_empty && set.waits >= waits_of_a_loop));
}

/// Notes who waits on what. Gives the only thread that is not parked, or the main one if all of them are.
std::optional<pid_t> EpollRuntime::survey_threads() {
  const Instant began = Clock::now();
  if (!surveys_.is_due(began)) return active_;
  const DutyCycle::Run survey(surveys_, began);
  std::vector<pid_t> active;
  for (const pid_t tid : threads_of(pid())) {
    const auto sleep = sleep_of({pid(), tid});
    if (!sleep || !cpu_is_parked(sleep->syscall)) active.push_back(tid);
    if (sleep && cpu_is_epoll_wait(sleep->syscall)) saw_waiting(tid, static_cast<int>(sleep->arguments[0]));
  }
  const auto only = active.size() > 1 ? std::nullopt : std::optional(active.empty() ? pid() : active.front());
  if (std::exchange(active_, only) != only) active_since_ = began;
  return active_;
}

bool EpollRuntime::is_inherited(int fd, const Watch& standing) const {
  constexpr int parent_field = 4;
  const auto parent = static_cast<pid_t>(stat_field(pid(), parent_field).value_or(0));
  return is_epoll(parent, fd) && std::ranges::count(watches_of(parent, fd), standing) != 0;
}

/// A loop that has been held since before the tracing began, or is too busy to be caught asleep.
std::optional<int> EpollRuntime::find_held_loop(pid_t tid) {
  constexpr auto steady_for = 50ms;
  const auto is_own = [&](const auto& entry) { return entry.second.owner == tid; };
  if (survey_threads() != tid || Clock::now() - active_since_ < steady_for ||
      std::ranges::any_of(sets_, is_own))
    return std::nullopt;
  for (const int fd : descriptors_of(pid())) {
    const Set& known = sets_[fd];
    if (known.owner != 0 || known.is_shared || (known.waiter != 0 && known.waiter != tid)) continue;
    const Set& set = examine(fd);
    if (set.standing && !is_inherited(fd, *set.standing)) return fd;
  }
  return std::nullopt;
}

std::unique_ptr<LoopReader> EpollRuntime::find_loop(pid_t tid) {
  // A descriptor's number is used again.
  std::erase_if(sets_,
                [&](const auto& entry) { return entry.second.owner == 0 && !is_epoll(pid(), entry.first); });
  std::optional<int> fd = awaited_by(pid(), tid);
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
  if (is_epoll(pid(), fd) && !set.is_empty) return !set.is_shared && (set.waiter == 0 || set.waiter == tid);
  set = {};
  return false;
}

}  // namespace loopscope::probes::epoll
