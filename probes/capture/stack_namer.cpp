#include "probes/capture/stack_namer.hpp"

#include "probes/process/background_thread.hpp"
#include "probes/process/losses.hpp"

namespace loopscope::probes {
namespace {

/// Several thousand stacks. Past this, they are counted as lost.
constexpr std::size_t most_waiting_bytes = std::size_t{64} << 20;
/// Later events wait for a stack, so that it counts toward the right finding, but no longer than this.
constexpr std::chrono::seconds patience_for_names(10);
constexpr std::chrono::milliseconds latest_arrival(100);

}  // namespace

StackNamer::StackNamer(bool in_background) {
  if (in_background) thread_ = start_background_thread([this] { run(); });
}

StackNamer::~StackNamer() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  lock.unlock();
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void StackNamer::name(Entry& entry) try {
  entry.reading = entry.job.read(*entry.job.loop.reader);
} catch (const std::exception& error) {
  count_loss(trace::Loss::stack_samples, std::string("cannot name their frames: ") + error.what() + ".");
}

void StackNamer::run() {
  for (std::unique_lock lock(mutex_);; ++named_) {
    changed_.notify_all();
    changed_.wait(lock, [&] { return is_closing_ || named_ < entries_.size(); });
    if (is_closing_) return;
    Entry& entry = entries_[named_];
    lock.unlock();
    name(entry);
    lock.lock();
  }
}

void StackNamer::add(Job job) {
  if (bytes_ + job.bytes > most_waiting_bytes) {
    ++lost_;
    return;
  }
  bytes_ += job.bytes;
  std::unique_lock lock(mutex_);
  Entry& entry = entries_.emplace_back(Entry{std::move(job)});
  if (!thread_.joinable()) {
    name(entry);
    ++named_;
  }
  lock.unlock();
  changed_.notify_all();
}

void StackNamer::send(const Entry& entry, EventQueue& events) {
  const Job& job = entry.job;
  events.add(job.time, job.thread, job.to_event(entry.reading));
  for (std::string& note : job.loop.runtime->take_notes())
    events.add(job.time, {job.thread.pid, 0}, trace::Note{std::move(note)});
}

Instant StackNamer::deliver(EventQueue& events, Instant now) {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (named_ == 0 || !entries_.front().reading.is_ready()) break;
    const Entry entry = std::move(entries_.front());
    entries_.pop_front();
    --named_;
    lock.unlock();
    bytes_ -= entry.job.bytes;
    // A snapshot can arrive a moment after its time has been passed, which does no harm.
    if (events.released_until() - entry.job.time < latest_arrival) {
      send(entry, events);
    } else {
      ++lost_;
    }
  }
  if (lost_ > 0) events.add(now, {}, trace::Lost{trace::Loss::stack_samples, std::exchange(lost_, 0)});
  Instant settled = now;
  for (const Entry& entry : entries_) settled = std::min(settled, entry.job.time);
  return std::max(settled, now - patience_for_names);
}

void StackNamer::finish(EventQueue& events, Instant now) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return named_ == entries_.size(); });
  lock.unlock();
  for (const Entry& entry : entries_) {
    if (!entry.reading.is_ready()) entry.reading.stack();
  }
  deliver(events, now);
}

}  // namespace loopscope::probes
