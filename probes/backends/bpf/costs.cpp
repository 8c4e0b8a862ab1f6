#include "probes/backends/bpf/costs.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <bit>
#include <set>

#include "trace/error.hpp"

namespace loopscope::probes::bpf {
namespace {

using namespace std::chrono_literals;

int previous_number(int value) { return value - 1; }
/// A call through this needs a branch around it, which the kernel emulates.
int (*volatile const opaque_callee)(int) = previous_number;

int has_stepped_probe(int value) { return value + 1; }
int has_emulated_probe(int value) { return value < 0 ? opaque_callee(value) : 0; }

trace::Duration time_calls(int (*probed)(int)) {
  int (*volatile const function)(int) = probed;  // so that it is not inlined
  constexpr int batches = 5;
  constexpr int calls = 20;
  // The quickest batch is the one that nothing has interrupted.
  trace::Duration quickest = trace::Duration::max();
  for (int batch = 0; batch < batches; ++batch) {
    const Instant began = Clock::now();
    for (int call = 0; call < calls; ++call) function(call);
    quickest = std::min<trace::Duration>(quickest, Clock::now() - began);
  }
  return quickest / calls;
}

Probe probe_in(const Module& self, int (*function)(int), bool is_emulated) {
  const std::uint64_t bias = ::getauxval(AT_ENTRY) - self.elf->entry_point();
  const Code code =
      self.elf->code(self.elf->function_containing(std::bit_cast<std::uint64_t>(function) - bias));
  const auto found = std::ranges::find(code, is_emulated, &Instruction::cheap_to_probe);
  if (found == code.end()) throw Error("loopscope's own code has no place for a probe.");
  // It looks for the thread's loop, as most probes do, and finds none.
  return {&self, found->address, {.kind = SITE_PHASE_RETURNED}};
}

}  // namespace

ProbeCosts measure_hit_costs(const Kernel& kernel) try {
  const Module self = own_program();
  const Links links = kernel.attach(::getpid(), std::array{probe_in(self, has_emulated_probe, true),
                                                           probe_in(self, has_stepped_probe, false)});
  return {time_calls(has_emulated_probe), time_calls(has_stepped_probe)};
} catch (const Error&) {
  return {1800ns, 6us};
}

trace::Duration fork_cost(std::span<const Probe> probes) {
  // To copy an entry, and to remove it at the exec. docs/performance.md has the measurement.
  constexpr trace::Duration per_page = 100ns;
  std::set<const Module*> modules;
  for (const Probe& probe : probes) modules.insert(probe.module);
  std::uint64_t pages = 0;
  for (const Module* module : modules) pages += module->elf->code_size() / page_size;
  return per_page * static_cast<std::int64_t>(pages);
}

}  // namespace loopscope::probes::bpf
