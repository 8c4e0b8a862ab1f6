#include "probes/runtimes/libuv/internals.hpp"

#include "probes/arch/code.hpp"
#include "probes/runtimes/libuv/recovery.hpp"

namespace loopscope::probes::libuv {
namespace {

/// Of a function that does nothing else. Zero if there is none.
unsigned constant_returned_by(const ElfFile& elf, std::string_view function) {
  unsigned constant = 0;
  for (const Instruction& each : elf.code(elf.symbol(function))) {
    if (each.immediate && each.destination == CPU_RESULT) constant = static_cast<unsigned>(*each.immediate);
  }
  return constant;
}

std::uint8_t loop_padding_of(const ElfFile& elf) {
  return constant_returned_by(elf, "uv_loop_size") == LOOP_SIZE ? 0
                                                                : CPU_GLIBC_MUTEX_SIZE - int{LOOP_MUTEX_SIZE};
}

std::optional<LinkAddress> default_loop_pointer(const ElfFile& elf) {
  for (const Instruction& each : elf.code(elf.symbol("uv_default_loop"))) {
    if (each.memory && !each.memory->base && each.memory->size == word_size) return each.memory->offset;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::pair<trace::Phase, Symbol>> Internals::phase_functions() const {
  using trace::Phase;
  std::vector<std::pair<Phase, Symbol>> found;
  for (const auto& [phase, function] : {std::pair{Phase::timers, timers},
                                        {Phase::idle, idle},
                                        {Phase::prepare, prepare},
                                        {Phase::poll, poll},
                                        {Phase::check, check}}) {
    if (function) found.emplace_back(phase, *function);
  }
  return found;
}

Internals find_internals(const ElfFile& elf) {
  Internals found{.version = constant_returned_by(elf, "uv_version"),
                  .run = elf.symbol("uv_run"),
                  .timers = elf.symbol("uv__run_timers"),
                  .idle = elf.symbol("uv__run_idle"),
                  .prepare = elf.symbol("uv__run_prepare"),
                  .poll = elf.symbol("uv__io_poll"),
                  .check = elf.symbol("uv__run_check"),
                  .queue_work = elf.symbol("uv_queue_work"),
                  .submit = elf.symbol("uv__work_submit"),
                  .worker = elf.symbol("worker"),
                  .work_done = elf.symbol("uv__work_done"),
                  .thread_count = elf.symbol("nthreads"),
                  .idle_threads = elf.symbol("idle_threads"),
                  .slow_io_running = elf.symbol("slow_io_work_running"),
                  .queue = elf.symbol("wq"),
                  .slow_io_queue = elf.symbol("slow_io_pending_wq"),
                  .default_loop_pointer = default_loop_pointer(elf),
                  .loop_padding = loop_padding_of(elf)};
  for (std::size_t kind = 0; kind < watcher_kinds.size(); ++kind) {
    found.watchers[kind] = elf.symbol(watcher_kinds[kind].function);
  }
  if (found.phase_functions().empty()) recover_internals(elf, found);
  return found;
}

}  // namespace loopscope::probes::libuv
