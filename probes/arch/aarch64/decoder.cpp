#include <capstone/capstone.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>

#include "probes/arch/aarch64/step.hpp"

namespace loopscope::probes {
namespace {

using aarch64::instruction_size;
using aarch64::Step;
using Kind = Instruction::Kind;
using Effect = Step::Effect;
using Operands = std::span<const cs_arm64_op>;

bool is_among(unsigned name, arm64_reg first, arm64_reg last) { return name >= first && name <= last; }

/// Empty for the zero register, and for those that hold no integer.
std::optional<cpu_register> register_of(unsigned name) {
  if (is_among(name, ARM64_REG_X0, ARM64_REG_X28)) return static_cast<cpu_register>(name - ARM64_REG_X0);
  if (is_among(name, ARM64_REG_W0, ARM64_REG_W30)) return static_cast<cpu_register>(name - ARM64_REG_W0);
  if (name == ARM64_REG_X29) return CPU_X29;
  if (name == ARM64_REG_X30) return CPU_X30;
  return name == ARM64_REG_SP ? std::optional(CPU_SP) : std::nullopt;
}

std::optional<cpu_register> register_in(const cs_arm64_op& operand) {
  return operand.type == ARM64_OP_REG ? register_of(operand.reg) : std::nullopt;
}

bool is_zero_register(const cs_arm64_op& operand) {
  return operand.type == ARM64_OP_REG && (operand.reg == ARM64_REG_XZR || operand.reg == ARM64_REG_WZR);
}

bool is_narrow(unsigned name) { return is_among(name, ARM64_REG_W0, ARM64_REG_W30) || name == ARM64_REG_WZR; }

std::uint16_t access_size(std::string_view mnemonic, unsigned name) {
  if (mnemonic.ends_with('b')) return 1;
  if (mnemonic.ends_with('h')) return 2;
  if (mnemonic.ends_with("sw") || is_narrow(name) || is_among(name, ARM64_REG_S0, ARM64_REG_S31)) return 4;
  return is_among(name, ARM64_REG_Q0, ARM64_REG_Q31) ? 2 * word_size : word_size;
}

void add_written(Instruction& instruction, std::optional<cpu_register> name) {
  if (name) instruction.written.set(*name);
}

/// False for any other instruction.
bool describe_transfer(const cs_insn& raw, Operands operands, Step& step) {
  Instruction& out = step.instruction;
  const arm64_cc condition = raw.detail->arm64.cc;
  const bool is_conditional = condition != ARM64_CC_INVALID && condition != ARM64_CC_AL;
  switch (raw.id) {
    case ARM64_INS_BL:
      out.kind = Kind::call;
      break;
    case ARM64_INS_B:
      out.kind = is_conditional ? Kind::branch : Kind::jump;
      break;
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
      out.kind = Kind::branch;
      break;
    case ARM64_INS_BLR:
    case ARM64_INS_BR:
      out.kind = raw.id == ARM64_INS_BLR ? Kind::indirect_call : Kind::indirect_jump;
      step.source = register_in(operands.front());
      break;
    case ARM64_INS_RET:
      break;
    case ARM64_INS_BRK:
    case ARM64_INS_HLT:
      out.kind = Kind::trap;
      return true;
    default:
      return false;
  }
  if (!operands.empty() && operands.back().type == ARM64_OP_IMM) out.immediate = operands.back().imm;
  if (raw.id == ARM64_INS_CBZ || condition == ARM64_CC_EQ) out.next_if_unequal = out.next;
  if (raw.id == ARM64_INS_CBNZ || condition == ARM64_CC_NE) out.next_if_unequal = out.immediate;
  out.cheap_to_probe = true;
  return true;
}

/// A load or a store of the registers before the operand `place`.
void describe_access(const cs_insn& raw, Operands operands, std::size_t place, Step& step) {
  Instruction& out = step.instruction;
  const std::string_view mnemonic = raw.mnemonic;
  const arm64_op_mem& address = operands[place].mem;
  const Operands moved = operands.first(place);
  const bool is_store = mnemonic.starts_with("st");
  const bool is_pair = mnemonic.substr(2, 1) == "p";
  const std::uint16_t size = access_size(mnemonic, moved.back().reg);
  out.memory = {register_of(address.base), address.disp, size, is_store, is_pair};
  if (operands[place].shift.value == 0) step.addend = register_of(address.index);
  if (raw.detail->arm64.writeback) {
    const bool adds_afterwards = place + 1 < operands.size();
    if (operands.back().type != ARM64_OP_REG)
      step.writeback = adds_afterwards ? operands.back().imm : address.disp;
    add_written(out, out.memory->base);
  }

  const bool is_plain = moved.size() == (is_pair ? 2U : 1U);
  if (is_plain && mnemonic.starts_with("ld")) {
    out.destination = register_in(moved.front());
    for (const cs_arm64_op& each : moved) add_written(out, register_in(each));
    if (out.destination) out.kind = Kind::load;
    if (is_among(moved.front().reg, ARM64_REG_D0, ARM64_REG_D31)) out.kind = Kind::load_double;
    if (size == word_size) step.effect = Effect::load_pointer;
  } else if (!is_plain || !is_store) {
    // An exclusive store gives its status, and an atomic exchange the old value.
    for (const cs_arm64_op& each : moved) add_written(out, register_in(each));
  } else if (is_zero_register(moved.front())) {
    out.immediate = 0;
  }

  if (!is_store || out.memory->base != CPU_SP) return;
  if (step.writeback && *step.writeback < 0) {
    out.kind = Kind::push;
    out.immediate = -*step.writeback;
  }
  for (std::size_t index = 0; index < moved.size(); ++index) {
    if (register_in(moved[index]) == CPU_X30)
      out.saves_return_address_at = (step.writeback ? 0 : address.disp) + index * word_size;
  }
}

void describe_move(const cs_insn& raw, Operands operands, Step& step) {
  const cs_arm64_op& last = operands.back();
  if (last.type != ARM64_OP_IMM) {
    step.source = register_in(last);
    if (step.source) step.effect = Effect::copy;
    if (is_zero_register(last)) step.effect = Effect::set;
    return;
  }
  std::uint64_t number = static_cast<std::uint64_t>(last.imm) << last.shift.value;
  if (std::string_view(raw.mnemonic) == "movn") number = ~number;
  step.amount = static_cast<std::int64_t>(is_narrow(operands.front().reg) ? std::uint32_t(number) : number);
  step.effect = Effect::set;
}

void describe_sum(const cs_insn& raw, Operands operands, Step& step) {
  const cs_arm64_op& last = operands.back();
  if (is_narrow(operands.front().reg) || !(step.source = register_in(operands[1]))) return;
  Instruction& out = step.instruction;
  const bool subtracts = raw.id == ARM64_INS_SUB;
  if (subtracts && out.destination == CPU_SP && step.source == CPU_SP) out.kind = Kind::reserve_stack;
  if (last.type == ARM64_OP_IMM) {
    const std::int64_t amount = last.imm << last.shift.value;
    step.effect = Effect::add;
    step.amount = subtracts ? -amount : amount;
    if (out.kind == Kind::reserve_stack) out.immediate = amount;
  } else if (last.shift.value == 0 && (step.addend = register_in(last))) {
    step.effect = subtracts ? Effect::subtract : Effect::add;
  }
}

void describe_computation(const cs_insn& raw, Operands operands, Step& step) {
  Instruction& out = step.instruction;
  constexpr std::array<std::string_view, 5> comparisons{"cmp", "cmn", "tst", "ccmp", "ccmn"};
  if (std::ranges::count(comparisons, raw.mnemonic) != 0) {
    out.kind = Kind::compare;
    return;
  }
  if (operands.size() < 2 || !(out.destination = register_in(operands.front()))) return;
  add_written(out, out.destination);
  const cs_arm64_op& last = operands.back();
  switch (raw.id) {
    case ARM64_INS_ADR:
    case ARM64_INS_ADRP:
      step.effect = raw.id == ARM64_INS_ADR ? Effect::set_address : Effect::set_page;
      step.amount = last.imm;
      out.cheap_to_probe = true;
      break;
    case ARM64_INS_MOVK:
      step = {out, Effect::insert_bits, out.destination, {}, last.imm, last.shift.value};
      break;
    case ARM64_INS_ORR:
      if (operands.size() == 2 || is_zero_register(operands[1])) describe_move(raw, operands, step);
      break;
    case ARM64_INS_MOV:
    case ARM64_INS_MOVZ:
    case ARM64_INS_MOVN:
      describe_move(raw, operands, step);
      break;
    case ARM64_INS_ADD:
    case ARM64_INS_SUB:
      (operands.size() == 2 ? describe_move : describe_sum)(raw, operands, step);
      break;
    default:
      break;
  }
}

Step describe(const cs_insn& raw) {
  Step step{{.address = raw.address, .next = raw.address + instruction_size}};
  const Operands operands(raw.detail->arm64.operands, raw.detail->arm64.op_count);
  // Also those that check their address first, which the kernel does not emulate.
  if (std::string_view(raw.mnemonic).starts_with("ret")) step.instruction.kind = Kind::ret;
  if (describe_transfer(raw, operands, step)) return step;
  const auto place = std::ranges::find(operands, ARM64_OP_MEM, &cs_arm64_op::type);
  if (place == operands.end()) {
    describe_computation(raw, operands, step);
  } else if (operands.front().type == ARM64_OP_REG) {
    describe_access(raw, operands, place - operands.begin(), step);
  }
  return step;
}

/// Capstone 4 knows nothing after ARMv8.0. Of what came since, compilers use atomics, which write the
/// registers that these bits name, and returns that check their address.
Step describe_unknown(std::uint32_t bits, LinkAddress address) {
  constexpr std::uint32_t checked_return = 0xd65f0bff;
  constexpr std::uint32_t second_key = 0x400;
  Step step{{.address = address, .next = address + instruction_size}};
  if ((bits & ~second_key) == checked_return) step.instruction.kind = Kind::ret;
  for (const unsigned field : {bits & 31U, bits >> 16U & 31U}) {
    if (field != CPU_SP) step.instruction.written.set(field);
  }
  return step;
}

class Disassembler {
 public:
  Disassembler() {
    cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handle_);
    cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
    raw_ = cs_malloc(handle_);
  }
  ~Disassembler() {
    cs_free(raw_, 1);
    cs_close(&handle_);
  }
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;

  Step decode(const std::uint8_t* bytes, LinkAddress address) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, bytes, sizeof bits);
    std::size_t size = instruction_size;
    return cs_disasm_iter(handle_, &bytes, &size, &address, raw_) ? describe(*raw_)
                                                                  : describe_unknown(bits, address);
  }

 private:
  csh handle_ = 0;
  cs_insn* raw_ = nullptr;
};

}  // namespace

Code::Code(std::span<const std::uint8_t> bytes, LinkAddress start) {
  thread_local Disassembler disassembler;
  std::vector<Step> steps;
  for (std::size_t at = 0; at + instruction_size <= bytes.size(); at += instruction_size)
    steps.push_back(disassembler.decode(&bytes[at], start + at));
  instructions_ = aarch64::follow_values(steps);
}

FrameShape Code::frame_shape() const {
  FrameShape shape;
  for (const Instruction& each : instructions_) {
    if (each.is_call()) break;
    if (each.kind == Kind::push || each.kind == Kind::reserve_stack) shape.size += each.immediate.value_or(0);
    if (each.saves_return_address_at) shape.return_depth = shape.size - *each.saves_return_address_at;
  }
  return shape;
}

std::optional<LinkAddress> Code::slot_of_stub() const {
  // By the ABI, a stub loads its target into x17. Only a landing pad and the slot's page may come first.
  constexpr int stub_register = 17;
  for (const Instruction& each : instructions_) {
    if (each.kind == Kind::load && each.destination == stub_register && each.memory && !each.memory->base)
      return each.memory->offset;
    if (each.kind != Kind::other || each.memory) break;
  }
  return std::nullopt;
}

}  // namespace loopscope::probes
