#include "probes/backends/ptrace/thread_reader.hpp"

#include <cstring>

#include "probes/runtimes/languages.h"

namespace loopscope::probes::ptrace {
namespace {

/// While a language waits for native code, its frames stand still, and it has noted where they start.
bool show_one_native_call(const Snapshot& first, const Snapshot& second) {
  return !first.frames.empty() && first.frames.size() == second.frames.size() &&
         std::memcmp(first.frames.data(), second.frames.data(), first.frames.size() * sizeof(linked_frame)) ==
             0;
}

}  // namespace

Snapshot ThreadReader::read_running(const loop_addresses& addresses) {
  memory_.refresh();
  Snapshot taken = take_snapshot(memory_, addresses, {});
  taken.head.has_tick_depth = false;
  return taken;
}

void ThreadReader::add_task(Snapshot& taken, const loop_addresses& addresses) {
  if (taken.frames.empty()) return;
  heap_.refresh();
  tasks_.add_to(taken, heap_, addresses);
}

Stop::Result ThreadReader::read_stopped(const loop_addresses& addresses, TakenSnapshot& out) {
  const Stop stop(thread_.tid);
  if (stop.result() != Stop::Result::stopped) return stop.result();
  memory_.refresh();
  out.snapshot = take_snapshot(memory_, addresses, stop.registers());
  add_task(out.snapshot, addresses);
  out.is_waiting = is_in_waiting_poll(out.snapshot);
  const auto& registers = stop.registers().value;
  if (cpu_is_epoll_wait(cpu_syscall_number(&stop.registers())) &&
      static_cast<long>(registers[CPU_RESULT]) > 0)
    out.ready_fd = target_u32(&memory_, registers[CPU_SYSCALL_ARGUMENT_2] + CPU_EPOLL_EVENT_DATA);
  transfers_.note_stop();
  return Stop::Result::stopped;
}

/// Empty if the thread may be stopped. Nothing slow may come between this and the stop.
std::optional<Snapshot> ThreadReader::read_unless_safe_to_stop(const Sampler::Order& order) {
  const loop_addresses& addresses = order.addresses;
  Snapshot first;
  Snapshot second;
  const auto read_twice = [&] {
    first = read_running(addresses);
    second = read_running(addresses);
  };
  if (order.purpose == SamplingOrder::Purpose::profile && addresses.links_frames != 0) {
    // A busy loop sleeps often and spends much time in the kernel, so ShortIoGuard would hold off most stops
    // in native code. A call that outlasts two readings needs no stop, and that leaves only transfers that
    // have just begun. Both are always taken, since a delay that depended on the thread's state would skew
    // the profile.
    read_twice();
    if (language_is_clear_of_io(&live_, &addresses) ||
        (!show_one_native_call(first, second) && !transfers_.has_slept_in_one_lately()))
      return std::nullopt;
  } else {
    if (language_is_clear_of_io(&live_, &addresses) ||
        !transfers_.may_be_under_way(order.purpose == SamplingOrder::Purpose::spin))
      return std::nullopt;
    read_twice();
  }
  if (!show_one_native_call(first, second)) return Snapshot{{.phase_word = second.head.phase_word}};
  add_task(second, addresses);
  // The task holds only if the call has lasted while it was read.
  return show_one_native_call(second, read_running(addresses)) ? second : first;
}

std::optional<Stop::Result> ThreadReader::read(const Sampler::Order& order, TakenSnapshot& out) {
  out.cost = usual_stop_;
  if (auto taken = read_unless_safe_to_stop(order)) {
    out.snapshot = std::move(*taken);
    return std::nullopt;
  }
  const Instant began = Clock::now();
  ++stop_count_;
  const Stop::Result result = read_stopped(order.addresses, out);
  ++stop_count_;
  constexpr int remembered_stops = 16;
  averaged_stops_ = std::min(averaged_stops_ + 1, remembered_stops);
  out.cost = usual_stop_ += (Clock::now() - began - usual_stop_) / averaged_stops_;
  return result;
}

}  // namespace loopscope::probes::ptrace
