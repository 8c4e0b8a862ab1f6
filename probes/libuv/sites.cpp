#include "probes/libuv/sites.hpp"

#include <algorithm>

namespace loopscope::probes::libuv {
namespace {

using Kind = Instruction::Kind;
using trace::Phase;

static_assert(PHASE_POLL_WAIT == static_cast<int>(Phase::poll_wait) &&
              PHASE_UNKNOWN == trace::phase_names.size());
static_assert(QUEUE_CLOSING == static_cast<int>(trace::Queue::closing) &&
              QUEUE_COUNT == trace::queue_names.size());

site meaning(site_kind kind, unsigned code = 0) {
  return {.kind = static_cast<__u8>(kind), .code = static_cast<__u8>(code)};
}

/// The close phase takes its list out of the loop before the first instruction that is cheap to probe.
void note_closing_list(const Code& code, LinkAddress from, Probe& probe) {
  std::optional<cpu_register> holder;
  for (const Instruction* each = code.at(from); each->address < probe.address; each = code.at(each->next)) {
    if (each->kind == Kind::load && each->memory->offset == LOOP_CLOSING_HANDLES) {
      holder = each->destination;
    } else if (holder && each->destination == holder) {
      probe.address = from;
      return;
    }
  }
  if (!holder) return;
  probe.meaning.flags |= SITE_HOLDS_CLOSING;
  probe.meaning.holder = *holder;
}

std::vector<Instruction> indirect_calls(const Code& code) {
  std::vector<Instruction> calls;
  for (const Instruction& each : code) {
    // A call through a fixed address goes to a shared library, not to a callback.
    if (each.kind == Kind::indirect_call && (!each.memory || each.memory->base)) calls.push_back(each);
  }
  return calls;
}

bool probe_around_callbacks(const Module& module, const Internals::Item& function, site_kind before,
                            site_kind after, std::vector<Probe>& probes) {
  const Code code(*module.elf, function);
  const auto calls = indirect_calls(code);
  for (const Instruction& call : calls) {
    probes.push_back({&module, call.address, meaning(before)});
    probes.push_back({&module, code.cheapest_from(call.next), meaning(after)});
  }
  return !calls.empty();
}

bool probe_entry(const Module& module, const Internals::Item& function, site what,
                 std::vector<Probe>& probes) {
  const Code code(*module.elf, function);
  if (!code.empty()) probes.push_back({&module, code.cheapest_entry(), what});
  return !code.empty();
}

}  // namespace

std::vector<Probe> phase_probes(const Module& module, const RunFunction& run) {
  const Code& code = run.code();
  std::vector<Probe> probes{{&module, code.cheapest_entry(), meaning(SITE_RUN_ENTERED)}};
  for (const Instruction& each : code) {
    if (each.kind == Kind::ret) probes.push_back({&module, each.address, meaning(SITE_RUN_RETURNING)});
    const auto phase = run.phase_called_by(each);
    if (!phase) continue;
    const auto phase_code = static_cast<unsigned>(*phase);
    probes.push_back({&module, each.address, meaning(SITE_PHASE_CALLED, phase_code)});

    // An inlined phase follows these three, and has no call of its own to mark its start.
    if (phase != Phase::timers && phase != Phase::poll && phase != Phase::check) continue;
    Probe after{&module, code.cheapest_from(each.next), meaning(SITE_PHASE_RETURNED, phase_code)};
    const Instruction* probed = code.at(after.address);
    if (probed == nullptr || run.phase_called_by(*probed)) continue;
    if (phase == Phase::check) note_closing_list(code, each.next, after);
    probes.push_back(after);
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
    for (const Instruction& call : indirect_calls(Code(*module.elf, function))) {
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
