#include "probes/node/loop.hpp"

namespace loopscope::probes::node {

Loop::Loop(const libuv::Library& library, const Build* build, pid_t tid, Address loop,
           std::function<void()> on_unreadable)
    : libuv::Loop(library, tid, loop), build_(build), on_unreadable_(std::move(on_unreadable)) {}

std::optional<LoopReading> Loop::read() {
  const auto reading = libuv::Loop::read();
  if (environment_ && !addresses_hold(&library().memory(), &environment_->addresses)) {
    environment_.reset();
    build_ = nullptr;
  }
  if (reading && !environment_ && build_ != nullptr && looks_.is_due(Clock::now())) look_for_environment();
  return reading;
}

void Loop::look_for_environment() {
  const Memory& memory = library().memory();
  // The Environment's check handle, which runs the immediates, is among the first that the loop gets.
  constexpr std::size_t early_handles = 64;
  for (const Address handle : handles(early_handles)) {
    if (memory.get<int>(handle + HANDLE_TYPE) != HANDLE_TYPE_CHECK) continue;
    if ((environment_ = find_environment(memory, *build_, handle))) return;
  }
  constexpr std::chrono::seconds patience(2);
  if (looks_.age(Clock::now()) > patience) on_unreadable_();
}

tick_queue_reading Loop::read_ticks() const {
  tick_queue_reading reading{};
  read_tick_queue(&library().memory(), &environment_->addresses.ticks, 1, &reading);
  return reading;
}

QueueDepths Loop::depths() {
  QueueDepths depths = libuv::Loop::depths();
  depths[QUEUE_TIMERS].reset();
  if (!environment_) return depths;
  const Memory& memory = library().memory();
  const loop_addresses& known = environment_->addresses;
  depths[QUEUE_TIMERS] = memory.get<std::uint32_t>({known.timer_count});
  depths[QUEUE_IMMEDIATE] = memory.get<std::uint32_t>({known.immediate_count});
  depths[QUEUE_MICROTASK] = memory.get<std::uint32_t>({known.microtask_count});
  if (const tick_queue_reading ticks = read_ticks(); ticks.has_depth) depths[QUEUE_NEXT_TICK] = ticks.depth;
  return depths;
}

std::string Loop::wakeful_handle() {
  const std::string handle = libuv::Loop::wakeful_handle();
  // Node starts this idle handle for as long as an immediate is waiting.
  return handle.find("ToggleImmediateRef") != std::string::npos ? "a pending setImmediate" : handle;
}

void Loop::read_marks(trace::StallSample& sample) {
  libuv::Loop::read_marks(sample);
  if (!environment_) return;
  const Memory& memory = library().memory();
  const auto& fields = build_->layout.microtasks;
  if (const tick_queue_reading ticks = read_ticks(); ticks.has_position) sample.tick_mark = ticks.position;
  sample.microtasks_run = memory.get<std::uint64_t>(environment_->microtask_queue + fields.finished_count);
  sample.in_microtask = memory.get<std::uint8_t>(environment_->microtask_queue + fields.is_running) == 1;
  // Every tick takes an async id, as do timers and requests.
  constexpr double max_async_id = 0x1p53;
  const double last_id = memory.get<double>(environment_->async_id_counter).value_or(-1);
  if (last_id >= 0 && last_id <= max_async_id) sample.ticks_queued = static_cast<std::uint64_t>(last_id);
}

}  // namespace loopscope::probes::node
