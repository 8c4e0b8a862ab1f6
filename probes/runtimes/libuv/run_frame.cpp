#include "probes/runtimes/libuv/run_frame.hpp"

#include <set>

#include "probes/arch/convention.hpp"
#include "probes/process/elf/outline.hpp"

namespace loopscope::probes::libuv {
namespace {

std::optional<LinkAddress> as_return_into_run(const Library& library, std::uint64_t word) {
  const LinkAddress address = cpu_code_address(word) - library.module().bias;
  return library.run().returns_to(address) ? std::optional(address) : std::nullopt;
}

bool follows_call_of_run(const Modules::Place& place) {
  const ElfFile& elf = *place.module->elf;
  const auto call = instruction_before(elf, place.address);
  return call && callee_name(elf, *call) == "uv_run";
}

}  // namespace

std::optional<RunFrame> RunFrame::find(const Library& library, const StackBase& stack) {
  const FrameShape& shape = library.run_shape();
  for (std::size_t index = stack.words.size(); index-- > 1;) {
    if (!as_return_into_run(library, stack.words[index].value)) continue;
    const Address slot = stack.address_of(index);
    const Address stack_pointer = caller_stack_pointer(slot, stack.words[index - 1], shape);
    const std::size_t own_slot = (shape.return_slot(stack_pointer) - stack.start) / word_size;
    if (stack_pointer <= slot || own_slot >= stack.words.size()) continue;
    // A dead frame is seldom whole. But a return address that lies far down outlives it.
    const Address caller{cpu_code_address(stack.words[own_slot].value)};
    const auto place = library.modules().find(caller);
    if (!place || (stack_pointer - slot > call_convention.return_area && !follows_call_of_run(*place)))
      continue;
    if (library.embedder().runs_private_loop(library.modules().name_at(caller))) continue;
    return RunFrame(library, stack_pointer, caller);
  }
  return std::nullopt;
}

Address RunFrame::return_slot() const {
  return call_convention.pushed != 0 ? stack_pointer_ - call_convention.pushed : Address{};
}

std::optional<LinkAddress> RunFrame::call_at(Address slot, const cpu_frame_record& record) const {
  const bool is_own =
      caller_stack_pointer(slot, {record.caller_frame}, library_->run_shape()) == stack_pointer_;
  return is_own ? as_return_into_run(*library_, record.return_address) : std::nullopt;
}

std::optional<LinkAddress> RunFrame::call_by_chain(const Memory& stack, Address inner_frame) const {
  while (inner_frame && inner_frame < stack_pointer_) {
    const auto record = stack.get<cpu_frame_record>(inner_frame);
    if (!record || record->caller_frame <= inner_frame.value) break;
    if (const auto call = call_at(inner_frame + word_size, *record)) return call;
    inner_frame = {record->caller_frame};
  }
  return std::nullopt;
}

std::optional<LinkAddress> RunFrame::current_call(Address inner_frame) const {
  const Memory& memory = library_->memory();
  const Address low = stack_pointer_ - call_convention.return_area - word_size;
  std::vector<std::uint64_t> words((library_->run_shape().return_slot(stack_pointer_) - low) / word_size + 1);
  if (!memory.read(low, words.data(), words.size() * word_size) ||
      cpu_code_address(words.back()) != caller_.value)
    return std::nullopt;
  if (const auto call = call_by_chain(CachedMemory(memory), inner_frame)) return call;

  // Earlier calls have left theirs too. A callee overwrites those above its own with the registers it saves.
  std::optional<LinkAddress> call;
  for (std::size_t index = (stack_pointer_ - low) / word_size; !call && --index > 0;)
    call = call_at(low + index * word_size, {words[index - 1], words[index]});
  // Unless its large locals lie between, as the poll's may. Then that of the phase before it stays.
  const std::uint64_t poll_depth = library_->phase_shape(trace::Phase::poll).return_depth;
  if (poll_depth <= call_convention.return_area ||
      (call && library_->run().phase_returning_to(*call) != trace::Phase::prepare))
    return call;
  const Address slot = stack_pointer_ - poll_depth;
  const auto poll =
      call_at(slot, memory.get<cpu_frame_record>(slot - word_size).value_or(cpu_frame_record{}));
  return poll ? poll : call;
}

std::optional<LinkAddress> RunFrame::call_in(const Snapshot& taken) const {
  const cpu_registers& registers = taken.head.registers;
  if (registers.value[CPU_STACK_POINTER] > stack_pointer_.value) return std::nullopt;
  if (return_slot()) return as_return_into_run(*library_, taken.head.phase_word);
  const Address innermost{registers.value[CPU_FRAME_POINTER]};
  if (innermost == frame_pointer()) return as_return_into_run(*library_, cpu_link_address(&registers));
  for (const linked_frame& frame : taken.frames) {
    if (frame.frame_pointer == frame_pointer().value)
      return as_return_into_run(*library_, frame.program_counter);
  }
  // A thread that was not stopped shows no frame pointer.
  return innermost ? call_by_chain(StackCopy(taken), innermost) : current_call({});
}

std::pair<Address, Address> RunFrame::dispatch_frames(trace::Phase phase) const {
  // The poll keeps its place in registers, which libuv's own handlers save before they call back.
  const std::uint64_t below = library_->phase_shape(phase).size + call_convention.pushed +
                              (phase == trace::Phase::poll ? call_convention.saved_registers : 0);
  return {stack_pointer_ - below, stack_pointer_ + library_->run_shape().size - call_convention.pushed};
}

Address RunFrame::find_loop(const StackBase& stack) const {
  constexpr std::size_t max_candidates = 512;
  // uv_run keeps the loop in a register, which some function that it has called will have saved.
  const Address end = stack_pointer_ + library_->run_shape().size - call_convention.pushed;
  std::set<Address> tried;
  for (std::size_t index = std::min((end - stack.start) / word_size, stack.words.size());
       index-- > 0 && tried.size() < max_candidates;) {
    const Address word = stack.words[index];
    if (may_be_pointer(word) && tried.insert(word).second && library_->is_loop(word)) return word;
  }
  return {};
}

}  // namespace loopscope::probes::libuv
