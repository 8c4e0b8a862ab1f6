#include "probes/backends/bpf/link_closer.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "probes/process/background_thread.hpp"

namespace loopscope::probes::bpf {
namespace {

struct Closer {
  std::mutex mutex;
  std::condition_variable shrunk;
  std::vector<Descriptor> waiting;
  int threads = 0;
};

/// It is never destroyed, since its threads may outlast main.
Closer& the_closer() {
  static auto* const closer = new Closer;
  return *closer;
}

void close_waiting_links() {
  Closer& closer = the_closer();
  std::unique_lock lock(closer.mutex);
  while (!closer.waiting.empty()) {
    Descriptor link = std::move(closer.waiting.back());
    closer.waiting.pop_back();
    closer.shrunk.notify_all();
    lock.unlock();
    link = {};
    lock.lock();
  }
  --closer.threads;
}

/// The last to close a link waits for it. So the child holds its copies until the parent has closed its own.
void hand_to_child(std::vector<Descriptor>& links) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const Descriptor child_end(ends[0]);
  const Descriptor parent_end(ends[1]);
  std::vector<int> kept{child_end.get()};
  for (const Descriptor& link : links) kept.push_back(link.get());
  std::ranges::sort(kept);
  const pid_t child = ::fork();
  if (child > 0) links.clear();
  if (child != 0) return;
  // Whoever reads our output, or wants our port, must not wait for the child.
  int first = 0;
  for (const int fd : kept) {
    if (first < fd) ::syscall(SYS_close_range, first, fd - 1, 0);
    first = fd + 1;
  }
  ::syscall(SYS_close_range, first, ~0U, 0);
  ::close(parent_end.get());
  char nothing = 0;
  ::_exit(::read(child_end.get(), &nothing, 1) == 0 ? 0 : 1);
}

}  // namespace

void close_in_background(Descriptor link) {
  // Most of the work is under one lock of the kernel's, so more would not help.
  constexpr int most_threads = 8;
  Closer& closer = the_closer();
  const std::scoped_lock lock(closer.mutex);
  closer.waiting.push_back(std::move(link));
  if (closer.threads == most_threads) return;
  if (std::thread thread = start_background_thread(close_waiting_links); thread.joinable()) {
    thread.detach();
    ++closer.threads;
  } else if (closer.threads == 0) {
    closer.waiting.clear();
  }
}

void finish_closing() {
  // One process has no more, even where each probe is a link. Its probes are gone by the time that we have
  // exited.
  constexpr std::size_t few = 32;
  constexpr std::chrono::milliseconds moment(100);
  Closer& closer = the_closer();
  std::unique_lock lock(closer.mutex);
  if (!closer.shrunk.wait_for(lock, moment, [&] { return closer.waiting.size() <= few; }))
    hand_to_child(closer.waiting);
}

}  // namespace loopscope::probes::bpf
