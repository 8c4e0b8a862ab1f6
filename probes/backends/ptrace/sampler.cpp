#include "probes/backends/ptrace/sampler.hpp"

#include <sys/eventfd.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "probes/backends/ptrace/stop.hpp"
#include "probes/backends/ptrace/thread_reader.hpp"
#include "probes/process/background_thread.hpp"
#include "probes/process/live/access.hpp"
#include "probes/process/live/suspension.hpp"
#include "probes/process/losses.hpp"
#include "probes/process/random_period.hpp"

namespace loopscope::probes::ptrace {

namespace {

bool is_profile(const SamplingOrder& order) { return order.purpose == SamplingOrder::Purpose::profile; }

}  // namespace

struct Sampler::Inbox {
  void add(TakenSnapshot taken) {
    constexpr std::size_t capacity = 1024;
    const std::scoped_lock lock(mutex);
    if (snapshots.size() == capacity) {
      ++lost;
      return;
    }
    snapshots.push_back(std::move(taken));
    ::eventfd_write(wakeup.get(), 1);
  }

  Descriptor wakeup{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex;
  std::vector<TakenSnapshot> snapshots;
  std::uint64_t lost = 0;
};

struct Sampler::Task::Shared {
  /// Waits until the next snapshot is due, which a stall's first is at once. Empty once none is wanted.
  std::optional<Order> next_order() {
    std::unique_lock lock(mutex);
    if (!order) return order;
    changed.wait_for(lock, random_period(order->period), [&, was_profile = is_profile(*order)] {
      return !order || (was_profile && !is_profile(*order));
    });
    return order;
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::optional<Order> order;
  std::atomic<std::uint64_t> stop_count = 0;
};

namespace {

void sample(Sampler::Inbox& inbox, Sampler::Task::Shared& task, trace::ThreadId thread) {
  ThreadReader reader(thread, task.stop_count);
  Instant last_wakeup = Clock::now();
  int refusals = 0;
  std::string refusal;
  while (const auto order = task.next_order()) {
    const Instant now = Clock::now();
    const trace::Duration elapsed = now - std::exchange(last_wakeup, now);
    if (!reader.is_running()) continue;
    TakenSnapshot taken{.head = {.time_ns = static_cast<__u64>(now.time_since_epoch().count()),
                                 .pid = static_cast<__u32>(thread.pid),
                                 .tid = static_cast<__u32>(thread.tid),
                                 .kind = RECORD_SNAPSHOT},
                        .elapsed = elapsed};
    const auto result = reader.read(*order, taken);
    if (result == Stop::Result::gone) return;
    if (result != Stop::Result::refused) inbox.add(std::move(taken));
    // Another loopscope may have the thread for a moment.
    constexpr int patience = 5;
    refusals = result == Stop::Result::refused ? refusals + 1 : 0;
    if (refusals == patience)
      refusal = "a running thread could not be stopped, because " + policy_against_stopping(thread) + ".";
    if (refusals >= patience) count_loss(trace::Loss::stack_samples, refusal);
  }
}

}  // namespace

Sampler::Task::Task(const Order& order) : shared_(std::make_shared<Shared>()) { shared_->order = order; }

Sampler::Task::~Task() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->order.reset();
  shared_->changed.notify_one();
}

void Sampler::Task::change(const Order& order) {
  const std::scoped_lock lock(shared_->mutex);
  const auto before = std::exchange(shared_->order, order);
  if (before && is_profile(*before) && !is_profile(order)) shared_->changed.notify_one();
}

std::uint64_t Sampler::Task::stop_count() const { return shared_->stop_count; }

Sampler::Sampler() : inbox_(std::make_shared<Inbox>()) {}

std::unique_ptr<Sampler::Task> Sampler::start(trace::ThreadId thread, const Order& order) {
  auto task = std::make_unique<Task>(order);
  defer_suspension();
  std::thread sampler = start_background_thread(
      [inbox = inbox_, shared = task->shared_, thread] { sample(*inbox, *shared, thread); });
  if (!sampler.joinable()) {
    count_loss(trace::Loss::stack_samples, failure_text("start a thread to take them", errno));
    return nullptr;
  }
  // Nothing waits for it, since it may itself be waiting for a thread that the kernel holds.
  sampler.detach();
  return task;
}

int Sampler::snapshot_descriptor() const { return inbox_->wakeup.get(); }

void Sampler::read_snapshots(const SnapshotReader& reader) {
  std::unique_lock lock(inbox_->mutex);
  eventfd_t unused = 0;
  ::eventfd_read(inbox_->wakeup.get(), &unused);
  std::vector<TakenSnapshot> arrived = std::exchange(inbox_->snapshots, {});
  lock.unlock();
  for (TakenSnapshot& each : arrived) reader(std::move(each));
}

std::uint64_t Sampler::lost_snapshots() const {
  const std::scoped_lock lock(inbox_->mutex);
  return inbox_->lost;
}

}  // namespace loopscope::probes::ptrace
