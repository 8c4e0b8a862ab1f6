#include "probes/capture/sources/core_inspection.hpp"

#include <fmt/format.h>

#include <cstring>

#include "probes/process/core/core_process.hpp"
#include "probes/runtimes/known.hpp"
#include "trace/analysis/detectors/culprit_vote.hpp"

namespace loopscope::probes {
namespace {

std::optional<trace::Culprit> culprit_in(const trace::Stack& stack, const trace::Stack& awaiting = {}) {
  trace::CulpritVote vote;
  vote.add(stack, awaiting, trace::Duration(1));
  return vote.winner();
}

bool is_in_own_poll(const Sleep& sleep, const LoopReading& reading, LoopReader& reader) {
  if (sleep.epoll_fd() != -1) return sleep.epoll_fd() == reading.epoll_fd;
  // Some CPUs keep no descriptor of a poll that was interrupted. A callback's own poll would lie further
  // down.
  const LoopPlace place = reader.place();
  return place.phase == trace::Phase::poll &&
         (!place.run_frame || place.run_frame < sleep.stack_pointer + POLL_FRAME_LIMIT);
}

void add_loop(trace::Inspection& inspection, trace::CoreDump& dump, CoreProcess& process, pid_t tid,
              LoopReader& reader) {
  const auto reading = reader.read();
  const auto sleep = process.sleep_of(tid);
  if (!reading || !sleep) return;
  const trace::ThreadId thread{process.pid(), tid};
  trace::LoopStatus& loop = inspection.status.loops.emplace_back();
  loop.totals.thread = thread;
  loop.totals.name = tid == thread.pid ? "main" : "worker";
  loop.totals.runtime = inspection.status.processes.front().runtime;
  loop.depths = reader.depths();
  if (auto keepers = reader.keepers()) inspection.keepers[thread] = std::move(*keepers);
  if (auto requests = reader.open_requests()) inspection.requests[thread] = std::move(*requests);
  if (auto tasks = reader.tasks()) inspection.tasks[thread] = std::move(*tasks);
  if (is_in_own_poll(*sleep, *reading, reader) || (reading->is_parked && !reader.has_due_work())) {
    loop.phase = trace::Phase::poll_wait;
    return;
  }

  loop.phase = reader.place().phase;
  Snapshot taken = reader.snapshot(process.registers_of(tid));
  taken.gil_wait = reader.gil_wait(*sleep);
  if (const auto ticks = taken.tick_depth()) loop.depths[QUEUE_NEXT_TICK] = ticks;
  const StackReading stack = reader.read_stack(taken);
  const auto [frames, awaiting] = stack.stack_and_awaiting();
  std::ranges::copy(awaiting, std::back_inserter(inspection.busy_stacks[thread] = frames));
  trace::CoreDump::BusyLoop& busy = dump.busy_loops[thread] = {.activity = stack.activity,
                                                               .culprit = culprit_in(frames, awaiting),
                                                               .request = stack.request,
                                                               .task = stack.task,
                                                               .gil_holder = stack.gil_holder};
  // A chain of short ticks spends most of its time in the runtime's code between them.
  if (const Address tick = busy.culprit ? Address{} : reader.next_tick(taken, frames)) {
    busy.culprit = culprit_in(reader.read_callback(tick).stack());
    busy.is_between_ticks = busy.culprit.has_value();
  }
  if (sleep->syscall < 0) return;
  busy.blocked = describe_sleep(process, *sleep);
  if (!stack.explains_sleep()) busy.activity = trace::Activity::asleep;
}

trace::PoolStatus status_of(pid_t pid, const trace::PoolSampled& pool) {
  trace::PoolStatus status{.pid = pid, .size = pool.size, .busy = pool.busy, .queued = pool.queued};
  for (const auto& [kind, count] : pool.running) status.running[kind] = count;
  for (const auto& [kind, count] : pool.waiting) status.waiting[kind] = count;
  return status;
}

}  // namespace

trace::Inspection inspect_core(const std::filesystem::path& path, const CoreSurroundings& surroundings,
                               bool names_requests) {
  const auto process = std::make_shared<CoreProcess>(path, surroundings);
  const pid_t pid = process->pid();
  trace::Inspection inspection;
  trace::Status& status = inspection.status;
  status.notes = process->notes();
  const int signal = process->core().signal;
  trace::CoreDump dump{path.string(), signal != 0 ? signal_name(signal) : ""};

  if (const auto runtime = recognise(process)) {
    const trace::ProcessFound found = runtime->describe();
    status.processes.push_back(
        {.pid = pid, .command = found.command, .runtime = found.runtime, .version = found.version});
    for (const pid_t tid : process->threads()) {
      const auto reader = runtime->find_loop(tid);
      if (reader && !names_requests) reader->ignore_requests();
      if (reader) add_loop(inspection, dump, *process, tid, *reader);
    }
    if (const auto pool = runtime->read_pool(Clock::now())) status.pools.push_back(status_of(pid, *pool));
    std::ranges::move(runtime->take_notes(), std::back_inserter(status.notes));
  }
  if (status.loops.empty()) {
    if (status.notes.empty())
      status.notes = {"A core shows those that a known runtime runs, but not a bare epoll loop."};
    throw Error(fmt::format("{} is the core of process {} ({}), and shows no event loop. {}", path.string(),
                            pid, process->command_line(), fmt::join(status.notes, " ")));
  }
  // Ids wrap around.
  std::stable_partition(status.loops.begin(), status.loops.end(),
                        [&](const trace::LoopStatus& loop) { return loop.totals.thread.tid == pid; });
  inspection.core = std::move(dump);
  return inspection;
}

}  // namespace loopscope::probes
