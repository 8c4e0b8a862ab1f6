#pragma once

#include "probes/process/backoff.hpp"
#include "probes/runtimes/libuv/loop.hpp"
#include "probes/runtimes/node/callback_progress.hpp"
#include "probes/runtimes/node/collector.hpp"
#include "probes/runtimes/node/environment.hpp"
#include "probes/runtimes/node/http/express_routes.hpp"
#include "probes/runtimes/v8/stack_reader.hpp"

namespace loopscope::probes::node {

/// Tells the user that Node's queues and stacks cannot be read, and why.
void note_unreadable(NativeRuntime& runtime, std::string_view reason);

/// A libuv loop that runs JavaScript, and so has Node's queues as well.
class Loop final : public libuv::Loop {
 public:
  /// `build` is null for a V8 that cannot be read. A reading sets the flag if it finds a prepare handle of an
  /// addon's.
  Loop(const libuv::Library& library, const Build* build, pid_t tid, Address loop, bool& has_foreign_prepare);

  std::optional<LoopReading> read() override;
  std::string thread_name() override;
  QueueDepths depths() override;
  bool has_due_work() override;
  std::optional<std::uint64_t> microtasks_run() override;
  void read_progress(trace::StallSample& sample, bool is_new_stall) override;
  Snapshot snapshot(const cpu_registers& registers) override;
  StackReading read_stack(const Snapshot& taken) override;
  std::optional<NextTimer> next_timer() override;
  Address newest_job_callback() override;
  Address next_tick(const Snapshot& taken, const trace::Stack& stack) override;
  std::string what_keeps_it_awake() override;
  std::optional<std::vector<trace::Keeper>> keepers() override;
  std::optional<std::vector<trace::OpenRequest>> open_requests() override;
  void ignore_requests() override { names_requests_ = false; }
  loop_addresses addresses() override;

 private:
  FrameReader& frame_reader() override { return stacks_; }
  Address inner_frame() const override;
  void search_for_environment();
  bool has_counters() const;
  bool has_foreign_prepare_handle() const;
  std::vector<trace::Keeper> timers();
  tick_queue_reading read_ticks() const;
  bool is_in_microtask() const;
  Address timer_handle() const;
  bool is_in_atomics_wait() const;
  std::uint64_t native_dispatch_hash();

  const Build* build_;  ///< null when there is no Environment to look for
  bool& has_foreign_prepare_;
  std::optional<v8::Frames> frames_;
  v8::StackReader stacks_;
  std::optional<ExpressRoutes> routes_;
  bool names_requests_ = true;
  std::optional<CallbackProgress> callbacks_;
  std::uint64_t dispatch_hash_ = 0;
  Collector collector_;
  DutyCycle due_work_checks_{{.per_cost = 100, .most = std::chrono::milliseconds(250)}};
  bool has_due_work_ = false;  ///< at the last of those
  bool is_waiting_ = false;    ///< at the last read()
  std::optional<Environment> environment_;
  Backoff searches_{Clock::now()};
};

}  // namespace loopscope::probes::node
