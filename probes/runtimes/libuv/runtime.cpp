#include "probes/runtimes/libuv/runtime.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "probes/process/remedies.hpp"
#include "probes/runtimes/libuv/loop.hpp"
#include "probes/runtimes/libuv/sites.hpp"
#include "probes/runtimes/stacks/interpreter.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::libuv {
namespace {

/// In the order of uv_fs_type.
constexpr std::array<std::string_view, 37> fs_operations{
    "custom",    "open",      "close",  "read",    "write",    "sendfile", "stat",    "lstat",
    "fstat",     "ftruncate", "utime",  "futime",  "access",   "chmod",    "fchmod",  "fsync",
    "fdatasync", "unlink",    "rmdir",  "mkdir",   "mkdtemp",  "rename",   "scandir", "link",
    "symlink",   "readlink",  "chown",  "fchown",  "realpath", "copyfile", "lchown",  "opendir",
    "readdir",   "closedir",  "statfs", "mkstemp", "lutime"};

}  // namespace

bool is_in(const ElfFile& file) {
  // A program that loads libuv's addons, but has a loop of its own, may export a stub that only aborts.
  constexpr std::uint64_t longest_stub = 64;
  const auto run = file.symbol("uv_run");
  return run && run->size > longest_stub;
}

const Module* find_library(const Modules& modules) {
  return modules.first([](const Module& each) { return is_in(*each.elf); });
}

std::unique_ptr<Runtime> recognise(const Program& program) {
  const Module* module = find_library(*program.modules);
  if (module == nullptr) return nullptr;
  return std::make_unique<LibuvRuntime>(program, *module, NativeCode{find_interpreter(*program.modules)});
}

LibuvRuntime::LibuvRuntime(Program program, const Module& module, const NativeCode& code)
    : NativeRuntime(std::move(program), code), library_(*this, *this, module), pool_(library_) {}

trace::ProcessFound LibuvRuntime::describe() const {
  const unsigned version = library_.internals().version;
  return {process().command_line(), "libuv",
          fmt::format("{}.{}.{}", version >> 16, version >> 8 & 0xff, version & 0xff)};
}

std::vector<Probe> LibuvRuntime::probes(trace::Detail detail) const {
  const Module& module = library_.module();
  if (!library_.run().is_understood()) {
    throw Error(fmt::format("libuv's phase functions were not found in {}{}", module.path,
                            library_.internals().is_recovered
                                ? ", by name or by their code. A libuv that keeps its symbols can be timed"
                                : ""));
  }
  const Internals& internals = library_.internals();
  std::vector<Probe> probes = phase_probes(module, internals, library_.run());
  // Without the loop's own counters, only the poll's result tells how much was ready.
  std::vector<Probe> waits = keeps_counters() ? meter_probes(module, internals) : std::vector<Probe>{};
  if (waits.empty()) waits = epoll_probes(module, internals);
  if (waits.empty()) throw Error(fmt::format("libuv's call of epoll was not found in {}", module.path));
  std::ranges::copy(waits, std::back_inserter(probes));
  if (has_few_timers() && !internals.is_recovered) skip_empty_phases(module, internals, probes);
  if (times_pool_jobs()) std::ranges::copy(pool_probes(module, internals), std::back_inserter(probes));
  if (detail == trace::Detail::callbacks) {
    std::ranges::copy(callback_probes(module, internals, library_.run()), std::back_inserter(probes));
  }
  for (Probe& probe : probes) probe.meaning.loop_padding = internals.loop_padding;
  const auto fires = [&](const Probe& probe) {
    return library_.modules().runs_from_file(module, probe.address);
  };
  if (!std::ranges::all_of(probes, fires)) {
    throw Error("the process runs from a copy of its code, as under --use-largepages, where no probe can go");
  }
  return probes;
}

Address LibuvRuntime::loop_of(pid_t tid) const {
  const StackBase stack = read_stack_base(library_.process(), tid);
  const auto frame = RunFrame::find(library_, stack);
  if (const Address running = frame ? frame->find_loop(stack) : Address{}) return running;
  return frame ? library_.default_loop() : Address{};
}

std::unique_ptr<LoopReader> LibuvRuntime::find_loop(pid_t tid) {
  // The kernel's submission thread is the one sure sign: newer libuv holds a ring even when files skip it.
  if (process().name_of(tid).starts_with("iou-sqp")) {
    note_once(
        "File work in this process goes through io_uring, past the thread pool, so the pool's figures leave "
        "it out. Start the process with UV_USE_IO_URING=0 to see it.");
    return nullptr;
  }
  const Address loop = loop_of(tid);
  return library_.is_loop(loop) ? open_loop(tid, loop) : nullptr;
}

std::unique_ptr<LoopReader> LibuvRuntime::open_loop(pid_t tid, Address loop) {
  return std::make_unique<Loop>(library_, tid, loop);
}

std::string LibuvRuntime::job_kind(const job_facts& facts) {
  switch (facts.request_type) {
    case REQUEST_FS:
      return facts.operation < fs_operations.size() ? "fs." + std::string(fs_operations[facts.operation])
                                                    : "fs";
    case REQUEST_GETADDRINFO:
      return "dns.lookup";
    case REQUEST_GETNAMEINFO:
      return "dns.lookupService";
    case REQUEST_RANDOM:
      return "random";
    case REQUEST_WORK:
      return work_kind(facts);
    default:
      return std::string(trace::unknown_job_kind);
  }
}

std::string LibuvRuntime::work_kind(const job_facts& facts) { return name_at({facts.callback}); }

std::string LibuvRuntime::callback_name(const record& hit) {
  if (hit.kind != RECORD_WATCHER) return NativeRuntime::callback_name(hit);
  return fmt::format("{} (fd {})", watcher_kinds.at(hit.code).label, hit.value);
}

std::string LibuvRuntime::uncounted_polls_note() const {
  return fmt::format(
      "This libuv counts no polls, so without eBPF a stall that sets timers is split or missed. To avoid "
      "that, {}, or {} or later.",
      how_to_get_ebpf(), first_to_count_polls());
}

void LibuvRuntime::diagnose(std::span<const Probe> probes, LoopReader* /*loop*/,
                            std::vector<Diagnosis>& lines) {
  if (probes.empty()) return;
  add_check(lines, "pool", [&] {
    if (std::ranges::any_of(probes, [](const Probe& each) { return each.meaning.kind == SITE_JOB_STARTED; }))
      return "each job is timed";
    throw Error("libuv's pool functions were not found. Use a build of libuv that has its symbols.");
  });
}

}  // namespace loopscope::probes::libuv
