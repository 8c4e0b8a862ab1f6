#include "cli/output/background_writer.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>

#include "cli/tracing/stop_signals.hpp"
#include "probes/process/background_thread.hpp"

namespace loopscope::cli {

struct BackgroundWriter::Queue {
  using Time = std::chrono::steady_clock;

  /// Writes the first piece, or some of it, if the descriptor is ready within `timeout_ms`.
  bool write_piece(std::unique_lock<std::mutex>& lock, int timeout_ms) {
    const std::string piece = pieces.front();
    lock.unlock();
    // A traced process that shares the descriptor may have made it non-blocking.
    pollfd request{.fd = descriptor.get(), .events = POLLOUT};
    const bool is_ready = ::poll(&request, 1, timeout_ms) > 0;
    const ssize_t count = is_ready ? ::write(request.fd, piece.data(), piece.size()) : 0;
    const int failure = count < 0 && errno != EAGAIN && errno != EINTR ? errno : 0;
    lock.lock();
    if (count > 0) {
      last_taken = Time::now();
      bytes -= count;
      if (pieces.front().erase(0, count).empty()) pieces.pop_front();
    } else if ((error = failure) != 0) {
      pieces.clear();
      bytes = 0;
    }
    changed.notify_all();
    return count > 0;
  }

  void run() {
    for (std::unique_lock lock(mutex);; write_piece(lock, -1)) {
      changed.wait(lock, [&] { return is_closed || !pieces.empty(); });
      if (is_closed) return;
    }
  }

  Descriptor descriptor;
  std::mutex mutex;  ///< for what follows
  std::condition_variable changed;
  std::deque<std::string> pieces;
  std::size_t bytes = 0;
  Time::time_point last_taken;  ///< or when the wait for the reader began
  int error = 0;
  bool is_closed = false;
};

BackgroundWriter::BackgroundWriter(Descriptor descriptor) : queue_(std::make_shared<Queue>()) {
  queue_->descriptor = std::move(descriptor);
}

BackgroundWriter::~BackgroundWriter() {
  const std::scoped_lock lock(queue_->mutex);
  queue_->is_closed = true;
  queue_->changed.notify_all();
}

/// At a limit on threads, this writes what the descriptor has room for.
void BackgroundWriter::start_or_write() {
  if (has_thread_) return;
  std::thread thread = probes::start_background_thread([queue = queue_] { queue->run(); });
  if ((has_thread_ = thread.joinable())) return thread.detach();
  std::unique_lock lock(queue_->mutex);
  while (!queue_->pieces.empty() && queue_->write_piece(lock, 0)) continue;
}

void BackgroundWriter::add(std::string_view bytes) {
  std::unique_lock lock(queue_->mutex);
  if (queue_->error != 0) return;
  if (queue_->pieces.empty()) queue_->last_taken = Queue::Time::now();
  queue_->bytes += bytes.size();
  // A pipe takes this much whole, so a line does not mix with another writer's.
  for (std::size_t from = 0; from < bytes.size(); from += PIPE_BUF)
    queue_->pieces.emplace_back(bytes.substr(from, PIPE_BUF));
  queue_->changed.notify_all();
  const bool has_work = !queue_->pieces.empty();
  lock.unlock();
  if (has_work) start_or_write();
}

std::size_t BackgroundWriter::backlog() const {
  const std::scoped_lock lock(queue_->mutex);
  return queue_->bytes;
}

int BackgroundWriter::error() const {
  const std::scoped_lock lock(queue_->mutex);
  return queue_->error;
}

bool BackgroundWriter::drain(std::chrono::seconds patience) {
  auto latest = Queue::Time::time_point::max();
  while (backlog() > 0) {
    start_or_write();
    std::unique_lock lock(queue_->mutex);
    if (queue_->changed.wait_for(lock, std::chrono::milliseconds(10), [&] { return queue_->bytes == 0; }))
      break;
    const auto now = Queue::Time::now();
    if (StopSignals::received()) latest = std::min(latest, now + patience);
    if (now >= std::min(latest, queue_->last_taken + patience)) return false;
  }
  return true;
}

bool may_block(int descriptor) {
  struct stat status {};
  return ::fstat(descriptor, &status) != 0 || S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ||
         ::isatty(descriptor) == 1;
}

}  // namespace loopscope::cli
