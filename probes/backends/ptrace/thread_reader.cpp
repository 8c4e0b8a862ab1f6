#include "probes/backends/ptrace/thread_reader.hpp"

#include <cstring>

namespace loopscope::probes::ptrace {
namespace {

/// V8 itself, which includes JavaScript and the collector, is never in the middle of a long read or write.
bool is_clear_of_transfers(const Memory& memory, const node_addresses& addresses) {
  return (addresses.native_entry_frame != 0 && target_word(&memory, addresses.native_entry_frame) == 0) ||
         v8_state_of(&memory, &addresses) != V8_STATE_OTHER;
}

/// While JavaScript waits for native code, its frames stand still, and V8 has noted where they start.
bool show_one_native_call(const Snapshot& first, const Snapshot& second) {
  return !first.frames.empty() && first.frames.size() == second.frames.size() &&
         std::memcmp(first.frames.data(), second.frames.data(), first.frames.size() * sizeof(linked_frame)) ==
             0;
}

}  // namespace

Snapshot ThreadReader::read_running(const loop_addresses& addresses) {
  memory_.refresh();
  Snapshot taken = take_snapshot(memory_, addresses, {});
  taken.head.ticks = {};
  return taken;
}

Stop::Result ThreadReader::read_stopped(const loop_addresses& addresses, TakenSnapshot& out) {
  const Stop stop(thread_.tid);
  if (stop.result() != Stop::Result::stopped) return stop.result();
  memory_.refresh();
  out.snapshot = take_snapshot(memory_, addresses, stop.registers());
  const auto& registers = stop.registers().value;
  if (cpu_is_epoll_wait(static_cast<long>(registers[CPU_SYSCALL_NUMBER])) &&
      static_cast<long>(registers[CPU_RESULT]) > 0)
    out.ready_fd = target_u32(&memory_, registers[CPU_SYSCALL_ARGUMENT_2] + CPU_EPOLL_EVENT_DATA);
  transfers_.note_stop();
  return Stop::Result::stopped;
}

std::optional<Stop::Result> ThreadReader::read(const Sampler::Order& order, TakenSnapshot& out) {
  const loop_addresses& addresses = order.addresses;
  // This also warms the CPU's caches, so that the read which the thread waits for takes a third as long.
  const Snapshot first = read_running(addresses);
  // A busy loop sleeps often and spends much time in the kernel, so ShortIoGuard would hold off most stops
  // in native code. A call that outlasts two readings needs no stop, and that leaves only transfers that have
  // just begun. Both are always taken, since a delay that depended on the thread's state would skew the
  // profile.
  const bool goes_by_readings = order.is_profile && addresses.functions.function_shared != 0;
  Snapshot second = goes_by_readings ? read_running(addresses) : Snapshot{};
  // Nothing slow may come between this check and the stop.
  if (!is_clear_of_transfers(live_, addresses.node) &&
      (goes_by_readings ? show_one_native_call(first, second) || transfers_.has_slept_in_one_lately()
                        : transfers_.may_be_under_way(order.is_spinning))) {
    if (!goes_by_readings) second = read_running(addresses);
    if (!show_one_native_call(first, second)) second = {{.phase_word = second.head.phase_word}};
    out.snapshot = std::move(second);
    return std::nullopt;
  }

  const Instant began = Clock::now();
  ++stops_.mark;
  const Stop::Result result = read_stopped(addresses, out);
  ++stops_.mark;
  constexpr int remembered_stops = 16;
  const trace::Duration usual = stops_.usual_length;
  stops_.usual_length = usual + (Clock::now() - began - usual) / remembered_stops;
  return result;
}

}  // namespace loopscope::probes::ptrace
