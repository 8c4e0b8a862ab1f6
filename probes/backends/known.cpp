// The list of backends.
#include "probes/backends/known.hpp"

#include "probes/backends/bpf/backend.hpp"
#include "probes/backends/ptrace/backend.hpp"

namespace loopscope::probes {
namespace {

struct KnownBackend {
  std::string_view name;
  std::unique_ptr<Backend> (*open)();
  bool (*reads_running_stacks)();             ///< here; if not, it is used only when it is asked for
  bool (*diagnose)(std::vector<Diagnosis>&);  ///< true if it works here
};

constexpr std::array backends{
    KnownBackend{bpf::name, bpf::open, bpf::may_sample_cpu_clock, bpf::diagnose},
    KnownBackend{ptrace::name, ptrace::open, [] { return true; }, ptrace::diagnose},
};

}  // namespace

std::vector<std::string_view> backend_names() {
  std::vector<std::string_view> names(backends.size());
  std::ranges::transform(backends, names.begin(), &KnownBackend::name);
  return names;
}

std::unique_ptr<Backend> open_backend(std::string_view name) {
  for (const KnownBackend& each : backends) {
    try {
      if (name.empty() ? each.reads_running_stacks() : name == each.name) return each.open();
    } catch (const Error&) {
      if (!name.empty() || &each == &backends.back()) throw;
    }
  }
  throw Error("there is no backend named " + std::string(name));
}

void diagnose_backends(std::vector<Diagnosis>& lines) {
  for (const KnownBackend& each : backends) {
    if (each.diagnose(lines)) return;
  }
}

}  // namespace loopscope::probes
