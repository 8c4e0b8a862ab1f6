#include "probes/runtimes/loopcore/runtime.hpp"

#include <algorithm>

#include "probes/process/elf/usdt.hpp"
#include "trace/error.hpp"
#include "trace/loopcore_abi.hpp"

namespace loopscope::probes::loopcore {
namespace {

namespace abi = trace::loopcore_abi;

struct Marker {
  std::string_view name;
  record_kind record;
  trace::Detail from = trace::Detail::phases;
};

constexpr std::array<Marker, 14> markers{{{"run", RECORD_LOOP_ADOPTED},
                                          {"phase", RECORD_PHASE},
                                          {"polled", RECORD_POLLED},
                                          {"timer", RECORD_TIMER_FIRED},
                                          {"depth", RECORD_QUEUE_DEPTH},
                                          {"job_submit", RECORD_JOB_SUBMITTED},
                                          {"job_start", RECORD_JOB_STARTED},
                                          {"job_finish", RECORD_JOB_FINISHED},
                                          {"job_callback", RECORD_JOB_CALLBACK_BEGAN},
                                          {"job_callback_end", RECORD_JOB_CALLBACK_ENDED},
                                          {"callback", RECORD_NAMED_CALLBACK, trace::Detail::callbacks},
                                          {"callback_end", RECORD_CALLBACK_ENDED, trace::Detail::callbacks},
                                          {"drain", RECORD_DRAIN_BEGAN, trace::Detail::callbacks},
                                          {"drain_end", RECORD_DRAIN_ENDED, trace::Detail::callbacks}}};

std::vector<Address> registered_loops(const Memory& memory, Address registry) {
  const std::size_t slots =
      memory.get<std::uint32_t>(registry + offsetof(abi::Registry, loop_slots)).value_or(0);
  return memory.words(registry + offsetof(abi::Registry, loops), std::min(slots, abi::max_loops));
}

std::optional<trace::Phase> checked(trace::Phase phase) {
  if (static_cast<std::size_t>(phase) >= trace::phase_names.size()) return std::nullopt;
  return phase == trace::Phase::poll_wait ? trace::Phase::poll : phase;
}

class Loop final : public NativeLoop {
 public:
  Loop(NativeRuntime& runtime, pid_t tid, Address registry, Address status)
      : NativeLoop(runtime, tid), memory_(runtime.memory()), registry_(registry), address_(status) {}

  Address address() const override { return address_; }

  std::optional<LoopReading> read() override {
    if (!memory_.read(address_, &status_, sizeof status_)) return std::nullopt;
    if (std::ranges::count(registered_loops(memory_, registry_), address_) == 0) return std::nullopt;
    PollCounters counters{
        status_.iterations, status_.ready, untrusted_time(status_.waited_ns), {}, status_.last_ready_fd};
    if (status_.waiting_since_ns != 0)
      counters.waiting_since = untrusted_instant(runtime().process(), status_.waiting_since_ns);
    return LoopReading{status_.epoll_fd, status_.referenced != 0,
                       untrusted_instant(runtime().process(), status_.last_poll_ns), status_.iterations,
                       counters};
  }

  LoopPlace place() override { return {checked(status_.phase)}; }

  std::optional<trace::Phase> phase_in(const Snapshot& taken) override {
    return checked(static_cast<trace::Phase>(static_cast<std::uint8_t>(taken.head.phase_word)));
  }

  QueueDepths depths() override {
    QueueDepths depths;
    std::ranges::copy(status_.depths, depths.begin());
    return depths;
  }

  void read_progress(trace::StallSample& sample, bool /*is_new_stall*/) override {
    sample.tick_mark = sample.ticks_queued = status_.ticks_run;
    sample.callback_mark = status_.callbacks_run;
    sample.microtasks_run = status_.microtasks_run;
    sample.in_microtask = memory_.get<std::uint8_t>(address_ + offsetof(abi::LoopStatus, in_microtask)) == 1;
  }

  std::string what_keeps_it_awake() override {
    if (status_.idle_handles != 0) return "an active idle handle";
    return status_.depths[QUEUE_IMMEDIATE] != 0 ? "a pending immediate" : "";
  }

  std::optional<std::vector<trace::Keeper>> keepers() override {
    if (status_.referenced == 0) return std::vector<trace::Keeper>{};
    return std::vector<trace::Keeper>{{"handle", "referenced handles and requests", status_.referenced}};
  }

  loop_addresses addresses() override {
    return {
        .pool_waiting = (registry_ + offsetof(abi::Registry, pool) + offsetof(abi::PoolStatus, queued)).value,
        .phase_word = (address_ + offsetof(abi::LoopStatus, phase)).value};
  }

 private:
  const Memory& memory_;
  Address registry_;
  Address address_;
  abi::LoopStatus status_;  ///< as of the last read()
};

}  // namespace

bool is_in(const ElfFile& file) { return file.section(abi::registry_section).has_value(); }

std::unique_ptr<Runtime> recognise(const Program& program) {
  for (const Module& each : program.modules->all()) {
    if (is_in(*each.elf)) return std::make_unique<LoopcoreRuntime>(program, each);
  }
  return nullptr;
}

LoopcoreRuntime::LoopcoreRuntime(Program program, const Module& library)
    : NativeRuntime(std::move(program), {}),
      library_(library),
      registry_(library.locate(library.elf->section(abi::registry_section)->address)) {}

trace::ProcessFound LoopcoreRuntime::describe() const {
  return {process().command_line(), "loopcore",
          memory().text(registry_ + offsetof(abi::Registry, library_version),
                        sizeof abi::Registry::library_version)};
}

std::vector<Probe> LoopcoreRuntime::probes(trace::Detail detail) const {
  std::vector<Probe> probes;
  for (const UsdtProbe& probe : usdt_probes(*library_.elf, abi::provider)) {
    const auto* marker = std::ranges::find(markers, probe.name, &Marker::name);
    // The linker leaves the note of a function that it has dropped.
    if (marker == markers.end() || marker->from > detail || probe.address < page_size) continue;
    if (!std::string_view(CPU_USDT_ARGUMENTS).starts_with(probe.arguments)) {
      throw Error("its loopcore keeps a probe's arguments in an unexpected place");
    }
    probes.push_back(
        {&library_, probe.address, {.kind = SITE_MARKER, .code = static_cast<__u8>(marker->record)}});
  }
  if (probes.empty()) throw Error("its USDT notes have been removed");
  return probes;
}

std::unique_ptr<LoopReader> LoopcoreRuntime::find_loop(pid_t tid) {
  for (const Address status : registered_loops(memory(), registry_)) {
    const auto owner = status ? memory().get<pid_t>(status + offsetof(abi::LoopStatus, tid)) : std::nullopt;
    if (owner && owner == process().own_id_of(tid)) return open_loop(tid, status);
  }
  return nullptr;
}

std::unique_ptr<LoopReader> LoopcoreRuntime::open_loop(pid_t tid, Address status) {
  return std::make_unique<Loop>(*this, tid, registry_, status);
}

std::string LoopcoreRuntime::callback_name(const record& hit) {
  const auto& marker = reinterpret_cast<const marker_record&>(hit);
  return abi::callback_name(modules().literal_at({marker.third}), modules().literal_at({marker.second}),
                            hit.value);
}

std::optional<trace::PoolSampled> LoopcoreRuntime::read_pool(Instant now) {
  const auto status = memory().get<abi::PoolStatus>(registry_ + offsetof(abi::Registry, pool));
  if (!status || status->size == 0) return std::nullopt;
  trace::PoolSampled pool{status->size, status->busy, status->queued, status->slow_io_queued,
                          status->slow_io_running};
  if (status->oldest_submitted_ns != 0) {
    pool.oldest_wait = now - std::min(now, untrusted_instant(process(), status->oldest_submitted_ns));
  }
  if (pool == last_pool_) return std::nullopt;
  return last_pool_ = pool;
}

}  // namespace loopscope::probes::loopcore
