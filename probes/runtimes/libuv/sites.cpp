#include "probes/runtimes/libuv/sites.hpp"

#include <algorithm>

#include "probes/process/elf/outline.hpp"

namespace loopscope::probes::libuv {
namespace {

using Kind = Instruction::Kind;
using trace::Phase;

static_assert(PHASE_POLL_WAIT == static_cast<int>(Phase::poll_wait) &&
              PHASE_UNKNOWN == trace::phase_names.size());
static_assert(QUEUE_CLOSING == static_cast<int>(trace::Queue::closing) &&
              QUEUE_COUNT == static_cast<int>(trace::Queue::ready));

site meaning(site_kind kind, unsigned code = 0) {
  return {.kind = static_cast<__u8>(kind), .code = static_cast<__u8>(code)};
}

/// Where a pass over the pending queue takes the queue's last node, which it does only if there is one.
std::optional<LinkAddress> pending_work_before(const RunFunction& run, Phase next) {
  std::vector<LinkAddress> found;
  for (const Instruction& each : run.code()) {
    if (each.kind != Kind::load || each.memory->offset != LOOP_PENDING_QUEUE + word_size) continue;
    // A closing handle has its link to the next at the same offset.
    if (each.destination == each.memory->base) continue;
    if (each.memory->base != CPU_STACK_POINTER && run.next_phase_called(each) == next)
      found.push_back(each.address);
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

/// The close phase moves its list from the loop to a register, and then branches on whether it is empty.
void place_at_closing_work(const Code& code, int list, LinkAddress from, Probe& probe) {
  std::optional<cpu_register> holder;
  for (const Instruction* each = code.at(from); each->address < probe.address; each = code.at(each->next)) {
    if (each->kind == Kind::load && each->memory->offset == list) {
      holder = each->destination;
    } else if (holder && each->writes(*holder)) {
      probe.address = from;
      return;
    }
  }
  if (!holder) return;
  probe.meaning.flags |= SITE_HOLDS_CLOSING;
  probe.meaning.holder = *holder;
  const Instruction* branch = code.at(probe.address);
  // The head of the loop over the handles would be hit for each of them.
  const auto also_leads_there = [&](const Instruction& each) {
    return &each != branch && each.immediate == branch->next_if_unequal;
  };
  if (branch->next_if_unequal && std::ranges::none_of(code, also_leads_there))
    probe.address = *branch->next_if_unequal;
}

/// The pending and close phases have no call of their own, and are nearly always empty. So where the code
/// allows, the probe lies on the path that only a phase with work takes; else just after the call before.
std::optional<Probe> inlined_phase_after(const Module& module, const Internals& internals,
                                         const RunFunction& run, const Instruction& call, Phase phase) {
  const Code& code = run.code();
  Probe probe{&module, code.cheapest_from(call.next),
              meaning(SITE_PHASE_RETURNED, static_cast<unsigned>(phase))};
  const Instruction* probed = code.at(probe.address);
  if (probed == nullptr || run.phase_called_by(*probed)) return std::nullopt;
  if (phase == Phase::check) {
    place_at_closing_work(code, internals.in_loop(LOOP_CLOSING_HANDLES), call.next, probe);
  } else if (const auto work = pending_work_before(run, phase == Phase::poll ? Phase::check : Phase::idle)) {
    probe.address = *work;
    probe.meaning.flags |= SITE_HAS_PENDING_WORK;
  }
  return probe;
}

/// Each timer that is due is stopped before it runs.
std::vector<Probe> due_timer_probes(const Module& module, const Internals& internals) {
  const auto stop = module.elf->symbol("uv_timer_stop");
  std::vector<Probe> probes;
  for (const Instruction& each : module.elf->code(internals.timers)) {
    if (stop && each.calls(stop->address))
      probes.push_back({&module, each.address, meaning(SITE_TIMER_TAKEN, PHASE_TIMERS)});
  }
  return probes;
}

/// The phase takes its list's last node only if there is one, and does so before any call.
std::vector<Probe> idle_handle_probes(const Module& module, const Internals& internals) {
  const Code code = module.elf->code(internals.idle);
  bool has_taken_list = false;
  for (const Instruction& each : code) {
    if (has_taken_list && each.cheap_to_probe)
      return {{&module, each.address, meaning(SITE_HANDLES_TAKEN, PHASE_IDLE)}};
    if (each.is_call() || each.writes(CPU_ARGUMENT_1) || code.successors(each).empty()) break;
    has_taken_list =
        has_taken_list || (each.kind == Kind::load && each.memory->base == CPU_ARGUMENT_1 &&
                           each.memory->offset == internals.in_loop(LOOP_IDLE_HANDLES) + int{word_size});
  }
  return {};
}

/// Where a function of the idle-time meter reads the clock, which it does only around a real wait.
std::optional<LinkAddress> clock_reading_in(const ElfFile& elf, std::string_view function) {
  const auto clock = elf.symbol("uv_hrtime");
  std::vector<LinkAddress> calls;
  for (const Instruction& each : elf.code(elf.symbol(function))) {
    if (clock && each.calls(clock->address)) calls.push_back(each.address);
  }
  return calls.size() == 1 ? std::optional(calls.front()) : std::nullopt;
}

std::vector<Instruction> indirect_calls(const Code& code) {
  std::vector<Instruction> calls;
  for (const Instruction& each : code) {
    if (each.is_call() && each.calls_back()) calls.push_back(each);
  }
  return calls;
}

bool probe_around_callbacks(const Module& module, const Internals::Item& function, site_kind before,
                            site_kind after, std::vector<Probe>& probes) {
  const Code code = module.elf->code(function);
  const auto calls = indirect_calls(code);
  for (const Instruction& call : calls) {
    probes.push_back({&module, call.address, meaning(before)});
    probes.push_back({&module, code.cheapest_from(call.next), meaning(after)});
  }
  return !calls.empty();
}

bool probe_entry(const Module& module, const Internals::Item& function, site what,
                 std::vector<Probe>& probes) {
  const Code code = module.elf->code(function);
  if (!code.empty()) probes.push_back({&module, code.cheapest_entry(), what});
  return !code.empty();
}

}  // namespace

std::vector<Probe> phase_probes(const Module& module, const Internals& internals, const RunFunction& run) {
  const Code& code = run.code();
  std::vector<Probe> probes{{&module, code.cheapest_entry(), meaning(SITE_RUN_ENTERED)}};
  for (const Instruction& each : code) {
    if (each.kind == Kind::ret) probes.push_back({&module, each.address, meaning(SITE_RUN_RETURNING)});
    const auto phase = run.phase_called_by(each);
    if (!phase) continue;
    probes.push_back({&module, each.address, meaning(SITE_PHASE_CALLED, static_cast<unsigned>(*phase))});
    if (phase != Phase::timers && phase != Phase::poll && phase != Phase::check) continue;
    const auto after = inlined_phase_after(module, internals, run, each, *phase);
    if (after && std::ranges::count(probes, after->address, &Probe::address) == 0) probes.push_back(*after);
  }
  return probes;
}

void skip_empty_phases(const Module& module, const Internals& internals, std::vector<Probe>& probes) {
  const auto replace = [&](phase_code phase, const std::vector<Probe>& replacements) {
    if (replacements.empty()) return;
    std::erase_if(probes, [&](const Probe& each) {
      return each.meaning.kind == SITE_PHASE_CALLED && each.meaning.code == phase;
    });
    probes.insert(probes.end(), replacements.begin(), replacements.end());
  };
  const auto needs_timers_call = [](const Probe& each) {
    return each.meaning.kind == SITE_PHASE_RETURNED && each.meaning.code == PHASE_TIMERS &&
           (each.meaning.flags & SITE_HAS_PENDING_WORK) == 0;
  };
  if (std::ranges::none_of(probes, needs_timers_call))
    replace(PHASE_TIMERS, due_timer_probes(module, internals));
  for (Probe& each : probes) {
    if (each.meaning.kind == SITE_RUN_ENTERED ||
        (each.meaning.kind == SITE_RUN_RETURNING && internals.runs_timers_last()))
      each.meaning.flags |= SITE_BESIDE_TIMERS;
  }
  replace(PHASE_IDLE, idle_handle_probes(module, internals));
}

std::vector<Probe> meter_probes(const Module& module, const Internals& internals) {
  const ElfFile& elf = *module.elf;
  const auto began = clock_reading_in(elf, "uv__metrics_set_provider_entry_time");
  const auto ended = clock_reading_in(elf, "uv__metrics_update_idle_time");
  // A copy of either that was inlined would pass no probe. It would bring the meter's lock with it.
  const auto takes_lock = [&](const Internals::Item& function) {
    return std::ranges::any_of(elf.code(function), [&](const Instruction& each) {
      return callee_name(elf, each) == "uv_mutex_lock";
    });
  };
  const std::array callers{internals.run, internals.poll, elf.symbol("uv__io_poll_prepare")};
  if (!began || !ended || std::ranges::any_of(callers, takes_lock)) return {};
  return {{&module, *began, meaning(SITE_WAIT_BEGAN)}, {&module, *ended, meaning(SITE_WAIT_ENDED)}};
}

std::vector<Probe> epoll_probes(const Module& module, const Internals& internals) {
  const Code code = module.elf->code(internals.poll);
  std::vector<Probe> probes;
  for (const Instruction& call : code) {
    const std::string_view callee = callee_name(*module.elf, call);
    if (callee != "epoll_wait" && callee != "epoll_pwait") continue;
    const LinkAddress cheapest = code.cheapest_from(call.next);
    const bool loses_result = std::ranges::any_of(code, [&](const Instruction& each) {
      return call.next <= each.address && each.address < cheapest && each.writes(CPU_RESULT);
    });
    probes.push_back({&module, call.address, meaning(SITE_EPOLL_CALLED)});
    probes.push_back({&module, loses_result ? call.next : cheapest, meaning(SITE_EPOLL_RETURNED)});
  }
  return probes;
}

std::vector<Probe> pool_probes(const Module& module, const Internals& internals) {
  std::vector<Probe> probes;
  const bool whole =
      probe_entry(module, internals.submit, meaning(SITE_JOB_SUBMITTED), probes) &&
      probe_entry(module, internals.queue_work, meaning(SITE_WORK_QUEUED), probes) &&
      probe_around_callbacks(module, internals.worker, SITE_JOB_STARTED, SITE_JOB_FINISHED, probes) &&
      probe_around_callbacks(module, internals.work_done, SITE_JOB_CALLBACK_BEGAN, SITE_JOB_CALLBACK_ENDED,
                             probes);
  return whole ? probes : std::vector<Probe>{};
}

std::vector<Probe> callback_probes(const Module& module, const Internals& internals, const RunFunction& run) {
  std::vector<Probe> probes;
  for (unsigned kind = 0; kind < internals.watchers.size(); ++kind) {
    probe_entry(module, internals.watchers[kind], meaning(SITE_WATCHER_CALLED, kind), probes);
  }
  for (const auto& function : {internals.timers, internals.idle, internals.prepare, internals.check}) {
    for (const Instruction& call : indirect_calls(module.elf->code(function))) {
      probes.push_back({&module, call.address, meaning(SITE_HANDLE_CALLED, HANDLE_CALLBACK)});
    }
  }
  for (const Instruction& call : indirect_calls(run.code())) {
    if (run.phase_returning_to(call.next) != Phase::close) continue;
    probes.push_back({&module, call.address, meaning(SITE_HANDLE_CALLED, HANDLE_CLOSE_CALLBACK)});
  }
  return probes;
}

}  // namespace loopscope::probes::libuv
