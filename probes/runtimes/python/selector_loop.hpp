#pragma once

#include "probes/runtimes/python/poll_counter.hpp"

namespace loopscope::probes::python {

/// The descriptor that asyncio's own loop polls. Empty for another loop, or another selector than epoll.
std::optional<int> epoll_fd_of(const Objects& objects, Address loop);

/// asyncio's own loop, or those that one thread runs in a row. It has no phases: it polls, and runs what is
/// ready.
class SelectorLoop final : public NativeLoop {
 public:
  SelectorLoop(NativeRuntime& runtime, const Interpreter& interpreter, pid_t tid, Address state,
               Address loop);

  Address address() const override { return loop_; }
  std::optional<LoopReading> read() override;
  LoopPlace place() override;
  QueueDepths depths() override;
  void read_progress(trace::StallSample& sample, bool is_new_stall) override;
  std::string thread_name() override { return thread_.name(); }
  std::optional<GilWait> gil_wait(const Sleep& sleep) override { return thread_.gil_wait(sleep); }
  std::string what_keeps_it_awake() override { return {}; }
  std::optional<std::vector<trace::Task>> tasks() override { return thread_.tasks(); }
  loop_addresses addresses() override;

 private:
  FrameReader& frame_reader() override { return thread_.stacks(); }

  LoopThread thread_;
  Objects objects_;
  PollCounter polls_;
  Address loop_;
  Address ready_;
  int epoll_fd_ = -1;
  bool is_running_ = true;
  Instant last_running_ = Clock::now();
};

}  // namespace loopscope::probes::python
