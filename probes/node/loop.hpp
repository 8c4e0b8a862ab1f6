#pragma once

#include <functional>

#include "probes/backoff.hpp"
#include "probes/libuv/loop.hpp"
#include "probes/node/environment.hpp"

namespace loopscope::probes::node {

/// A libuv loop that runs JavaScript, and so has Node's queues as well.
class Loop final : public libuv::Loop {
 public:
  /// `build` is null for a V8 that cannot be read. `on_unreadable` is told when the queues are
  /// not found, long after Node must have set them up.
  Loop(const libuv::Library& library, const Build* build, pid_t tid, Address loop,
       std::function<void()> on_unreadable);

  std::optional<LoopReading> read() override;
  QueueDepths depths() override;
  void read_marks(trace::StallSample& sample) override;
  std::string wakeful_handle() override;
  loop_addresses addresses() override { return environment_ ? environment_->addresses : loop_addresses{}; }

 private:
  void look_for_environment();
  tick_queue_reading read_ticks() const;

  const Build* build_;  ///< null when there is no Environment to look for
  std::function<void()> on_unreadable_;
  std::optional<Environment> environment_;
  Backoff looks_;
};

}  // namespace loopscope::probes::node
