#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>

#include "loopcore/function.hpp"
#include "loopcore/handle.hpp"
#include "trace/event.hpp"

namespace loopcore {

using Duration = std::chrono::nanoseconds;
using loopscope::trace::Phase;
using loopscope::trace::Queue;

enum class RunMode : std::uint8_t {
  to_end,   ///< until nothing referenced is left
  once,     ///< one iteration, which may sleep
  no_wait,  ///< one iteration, which does not
};

struct LoopOptions {
  /// What is left over waits for the next iteration. Zero means no cap. Ticks and microtasks never have one.
  std::uint32_t max_callbacks_per_phase = 0;
};

struct PhaseStats {
  Duration total{};
  Duration longest{};  ///< of one unbroken stay in the phase
  std::uint64_t callbacks = 0;
};

struct LoopStats {
  std::uint64_t iterations = 0;
  std::uint64_t callbacks = 0;
  std::uint64_t ticks = 0;
  std::uint64_t microtasks = 0;
  std::array<PhaseStats, loopscope::trace::phase_names.size()> phases{};
  std::array<std::uint32_t, static_cast<std::size_t>(Queue::active_requests) + 1> depths{};

  const PhaseStats& of(Phase phase) const { return phases.at(static_cast<std::size_t>(phase)); }
  std::uint32_t depth(Queue queue) const { return depths.at(static_cast<std::size_t>(queue)); }
};

/// An event loop. It is made, used and destroyed on one thread, which may have no other.
/// Traces name each callback by its `where`.
class Loop {
 public:
  explicit Loop(LoopOptions options = {});
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  /// Closes everything and calls nothing back. Waits for those of its jobs that are running.
  ~Loop();

  /// This thread's loop. Throws std::logic_error if it has none.
  static Loop& current();

  /// Returns whether anything referenced is left. An exception that a callback lets out comes out of here,
  /// unless on_uncaught() takes it. Nothing else is lost, and the loop can be run again.
  bool run(RunMode mode = RunMode::to_end);
  /// Makes run() return at the end of this iteration, without sleeping.
  void stop();
  bool is_alive() const;
  /// Takes the exceptions of callbacks, and rejections that nothing handles. The loop then carries on.
  void on_uncaught(Function<void(std::exception_ptr)> handler);

  /// A delay under 1 ms means 1 ms. It counts from this call, and a timer is never early.
  Ticket set_timeout(Duration delay, Callback callback, Location where = Location::current());
  /// Each period counts from the start of the call before. If that call sets a timer of the same delay, the
  /// next call waits for that timer.
  Ticket set_interval(Duration period, Callback callback, Location where = Location::current());
  /// Runs in the next check phase to begin.
  Ticket set_immediate(Callback callback, Location where = Location::current());
  /// Runs when the current callback returns, before any microtask.
  void next_tick(Callback callback, Location where = Location::current());
  void queue_microtask(Callback callback, Location where = Location::current());

  /// Runs in every iteration, and keeps the poll from sleeping.
  Handle on_idle(Callback callback, Location where = Location::current());
  /// Runs before every poll.
  Handle on_prepare(Callback callback, Location where = Location::current());
  /// Runs after every poll, once the immediates have.
  Handle on_check(Callback callback, Location where = Location::current());

  Phase phase() const;
  LoopStats stats() const;

  detail::Core& core() { return *core_; }

 private:
  std::unique_ptr<detail::Core> core_;
};

}  // namespace loopcore
