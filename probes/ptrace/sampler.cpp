#include "probes/ptrace/sampler.hpp"

#include <sys/eventfd.h>

#include <atomic>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>

#include "probes/ptrace/familiar_memory.hpp"
#include "probes/ptrace/stand_in.hpp"
#include "probes/ptrace/steal_gauge.hpp"
#include "probes/ptrace/stop.hpp"
#include "probes/ptrace/transfer_watch.hpp"

namespace loopscope::probes::ptrace {

using Snapshot = std::unique_ptr<snapshot_record>;

struct Sampler::Inbox {
  void add(Snapshot taken) {
    constexpr std::size_t capacity = 128;
    const std::scoped_lock lock(mutex);
    if (snapshots.size() == capacity) {
      ++lost;
      return;
    }
    snapshots.push_back(std::move(taken));
    ::eventfd_write(bell.get(), 1);
  }

  bool wants_stand_in() {
    const std::scoped_lock lock(mutex);
    if (const Instant now = Clock::now(); steal.is_due(now)) steal.note(now, use_of_own_cpus());
    return steal.wants_stand_in();
  }

  Descriptor bell{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex;
  std::vector<Snapshot> snapshots;
  std::uint64_t lost = 0;
  std::optional<trace::ThreadId> refusal;
  StealGauge steal{Clock::now(), use_of_own_cpus()};
};

struct Sampler::Task::Shared {
  /// Waits until the next snapshot is due. Empty once none is wanted.
  std::optional<Order> next_order() {
    std::unique_lock lock(mutex);
    if (order) changed.wait_for(lock, order->period, [&] { return !order; });
    return order;
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::optional<Order> order;
  std::atomic<std::uint64_t> stop_mark = 0;
};

namespace {

Snapshot blank_snapshot(trace::ThreadId thread) {
  auto taken = std::make_unique<snapshot_record>();
  taken->head = {.time_ns = static_cast<__u64>(Clock::now().time_since_epoch().count()),
                 .pid = static_cast<__u32>(thread.pid),
                 .tid = static_cast<__u32>(thread.tid),
                 .kind = RECORD_SNAPSHOT};
  return taken;
}

/// While JavaScript waits for native code, its frames stand still, and V8 has noted where they start.
bool read_waiting_javascript(const Memory& memory, const loop_addresses& addresses, snapshot& out) {
  const auto again = std::make_unique<snapshot>();
  take_snapshot(&memory, &addresses, &out);
  take_snapshot(&memory, &addresses, again.get());
  return out.frame_count > 0 && out.frame_count == again->frame_count &&
         std::memcmp(out.frames, again->frames, sizeof out.frames) == 0;
}

/// Neither JavaScript nor the collector is ever in the middle of a long read or write.
bool is_clear_of_transfers(const Memory& memory, const node_addresses& addresses) {
  const __u64 entry_frame = addresses.native_entry_frame;
  return (entry_frame != 0 && target_word(&memory, entry_frame) == 0) ||
         is_collecting_garbage(&memory, &addresses);
}

Stop::Result read_stopped(FamiliarMemory& memory, const loop_addresses& addresses, snapshot_record& out) {
  const Stop stop(static_cast<pid_t>(out.head.tid));
  if (stop.result() != Stop::Result::stopped) return stop.result();
  memory.refresh();
  const auto& registers = (out.snapshot.registers = stop.registers()).value;
  take_snapshot(&memory, &addresses, &out.snapshot);
  if (cpu_is_epoll_wait(static_cast<long>(registers[CPU_SYSCALL_NUMBER])) &&
      static_cast<long>(registers[CPU_RESULT]) > 0)
    out.head.value = target_u32(&memory, registers[CPU_SYSCALL_ARGUMENT_2] + CPU_EPOLL_EVENT_DATA) + 1ULL;
  return Stop::Result::stopped;
}

void sample(Sampler::Inbox& inbox, Sampler::Task::Shared& task, trace::ThreadId thread) {
  const ProcessMemory memory(thread.pid);
  FamiliarMemory familiar(thread.pid, memory);
  TransferWatch transfers(thread);
  std::unique_ptr<StandIn> stand_in;
  int refusals = 0;
  while (const auto order = task.next_order()) {
    if (!inbox.wants_stand_in()) {
      stand_in.reset();
    } else if (!stand_in) {
      stand_in = StandIn::start();
    }
    Snapshot taken = blank_snapshot(thread);
    if (!transfers.is_running()) continue;
    if (stand_in) stand_in->cover(thread);
    // A rehearsal warms the CPU's caches, so that the read which the thread waits for takes a third as long.
    familiar.refresh();
    // Nothing slow may come between this check and the stop.
    if (!is_clear_of_transfers(memory, order->addresses.node) &&
        transfers.may_be_under_way(order->is_spinning)) {
      if (stand_in) stand_in->dismiss();
      if (read_waiting_javascript(memory, order->addresses, taken->snapshot)) inbox.add(std::move(taken));
      continue;
    }
    ++task.stop_mark;
    const Stop::Result result = read_stopped(familiar, order->addresses, *taken);
    ++task.stop_mark;
    if (stand_in) stand_in->dismiss();
    if (result == Stop::Result::gone) return;
    if (result == Stop::Result::stopped) {
      transfers.note_stop();
      inbox.add(std::move(taken));
    }
    // Another loopscope may have the thread for a moment.
    constexpr int patience = 5;
    refusals = result == Stop::Result::refused ? refusals + 1 : 0;
    if (refusals == patience) {
      const std::scoped_lock lock(inbox.mutex);
      inbox.refusal = thread;
    }
  }
}

}  // namespace

Sampler::Task::Task(std::shared_ptr<Inbox> inbox, trace::ThreadId thread, const Order& order)
    : shared_(std::make_shared<Shared>()) {
  shared_->order = order;
  defer_suspension();
  // Nothing waits for it, since it may itself be waiting for a thread that the kernel holds.
  std::thread([inbox = std::move(inbox), shared = shared_, thread] {
    sample(*inbox, *shared, thread);
  }).detach();
}

Sampler::Task::~Task() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->order.reset();
  shared_->changed.notify_one();
}

void Sampler::Task::change(const Order& order) {
  const std::scoped_lock lock(shared_->mutex);
  shared_->order = order;
}

std::uint64_t Sampler::Task::stop_mark() const { return shared_->stop_mark; }

Sampler::Sampler() : inbox_(std::make_shared<Inbox>()) {}

trace::Duration Sampler::least_time_between_stops() const {
  const std::scoped_lock lock(inbox_->mutex);
  return inbox_->steal.least_time_between_stops();
}

int Sampler::snapshot_descriptor() const { return inbox_->bell.get(); }

void Sampler::read_snapshots(const std::function<void(const record&)>& reader) {
  std::unique_lock lock(inbox_->mutex);
  eventfd_t unused = 0;
  ::eventfd_read(inbox_->bell.get(), &unused);
  const std::vector<Snapshot> arrived = std::exchange(inbox_->snapshots, {});
  lock.unlock();
  for (const Snapshot& each : arrived) reader(each->head);
}

std::uint64_t Sampler::lost_snapshots() const {
  const std::scoped_lock lock(inbox_->mutex);
  return inbox_->lost;
}

std::optional<trace::ThreadId> Sampler::take_refusal() {
  const std::scoped_lock lock(inbox_->mutex);
  return std::exchange(inbox_->refusal, std::nullopt);
}

}  // namespace loopscope::probes::ptrace
