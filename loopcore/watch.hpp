// Callbacks of the poll phase for descriptors, signals and other threads.
#pragma once

#include <memory>

#include "loopcore/loop.hpp"

namespace loopcore {
namespace detail {
class Fd;
}

struct Readiness {
  bool readable = false;
  bool writable = false;
};

/// Calls back in every iteration in which a descriptor is ready. An error or a hang-up counts as ready.
/// The descriptor stays the caller's, and has to stay open until the watcher is closed.
class [[nodiscard]] Watcher : public Handle {
 public:
  Watcher() = default;
  Watcher(Loop& loop, int fd, Readiness wanted, Function<void(Readiness)> on_ready,
          Location where = Location::current());

  void want(Readiness wanted);
};

/// Calls back once for each delivery of a signal, in every loop that watches it. When its last handle
/// closes, the signal gets its earlier disposition back.
Handle on_signal(Loop& loop, int signal, Callback callback, Location where = Location::current());

/// Wakes a loop from any thread, even after its Wakeup or the loop is gone.
class Waker {
 public:
  /// The callback starts at least once after this, and sees what was written before. Calls may be merged.
  void wake() const;

 private:
  friend class Wakeup;
  std::shared_ptr<const detail::Fd> event_fd_;
};

class [[nodiscard]] Wakeup : public Handle {
 public:
  Wakeup() = default;
  Wakeup(Loop& loop, Callback on_wake, Location where = Location::current());

  Waker waker() const { return waker_; }

 private:
  Waker waker_;
};

}  // namespace loopcore
