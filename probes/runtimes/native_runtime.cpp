#include "probes/runtimes/native_runtime.hpp"

namespace loopscope::probes {

std::string NativeRuntime::name_at(Address address) {
  constexpr std::size_t max_names = 4096;
  if (names_.size() == max_names) names_.clear();
  const auto [entry, is_new] = names_.try_emplace(address);
  if (is_new) entry->second = modules().name_at(address);
  return entry->second;
}

std::vector<std::string> NativeRuntime::take_notes() {
  const std::scoped_lock lock(notes_mutex_);
  return std::exchange(notes_, {});
}

void NativeRuntime::note_once(const std::string& text) {
  constexpr std::size_t max_notes = 64;
  const std::scoped_lock lock(notes_mutex_);
  if (noted_.size() < max_notes && noted_.insert(text).second) notes_.push_back(text);
}

std::vector<std::shared_ptr<const ElfFile>> NativeRuntime::files() const {
  std::vector<std::shared_ptr<const ElfFile>> files;
  for (const Module& module : modules().all()) files.push_back(module.elf);
  return files;
}

std::string NativeLoop::thread_name() {
  const Process& process = runtime_.process();
  // A thread starts with the name of the one that made it.
  std::string name = process.name_of(tid_);
  return name == process.name_of(process.pid()) ? "" : name;
}

Snapshot NativeLoop::snapshot(const cpu_registers& registers) {
  const CachedMemory memory(runtime_.memory());
  const loop_addresses known = addresses();
  Snapshot taken = take_snapshot(memory, known, registers);
  TaskReader().add_to(taken, memory, known);
  return taken;
}

Snapshot NativeLoop::snapshot_asleep(const Sleep& sleep) {
  // Such a sleep is short, and needs none of the thread's own frames.
  if (auto wait = gil_wait(sleep)) {
    return {.head = {.phase_word = runtime_.memory().pointer({addresses().phase_word}).value},
            .gil_wait = std::move(wait)};
  }
  Process& process = runtime_.process();
  const auto cpu_time = [&] { return process.cpu_times_of(tid_).value_or(CpuTimes{}).running; };
  const trace::Duration before = cpu_time();
  cpu_registers registers{};
  registers.value[CPU_STACK_POINTER] = sleep.stack_pointer.value;
  registers.value[CPU_PROGRAM_COUNTER] = sleep.program_counter.value;
  Snapshot taken = snapshot(registers);
  // It has woken meanwhile, so what was read need not fit together.
  if (process.sleep_of(tid_) != sleep || cpu_time() != before)
    return {{.state = taken.head.state, .phase_word = taken.head.phase_word}};
  return taken;
}

}  // namespace loopscope::probes
