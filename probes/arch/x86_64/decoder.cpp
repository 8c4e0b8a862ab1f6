#include <Zydis/Zydis.h>

#include <array>
#include <climits>

#include "probes/arch/code.hpp"

namespace loopscope::probes {
namespace {

using Kind = Instruction::Kind;
using Operands = std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT>;

std::optional<cpu_register> register_of(ZydisRegister name) {
  constexpr std::array by_encoding{CPU_RAX, CPU_RCX, CPU_RDX, CPU_RBX, CPU_RSP, CPU_RBP, CPU_RSI, CPU_RDI,
                                   CPU_R8,  CPU_R9,  CPU_R10, CPU_R11, CPU_R12, CPU_R13, CPU_R14, CPU_R15};
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (ZydisRegisterGetClass(whole) != ZYDIS_REGCLASS_GPR64) return std::nullopt;
  return by_encoding.at(whole - ZYDIS_REGISTER_RAX);
}

Kind kind_of(const ZydisDecodedInstruction& raw, const Operands& operands) {
  const bool direct = operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
  const bool from_memory = raw.operand_count_visible > 1 && operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY;
  if (raw.meta.category == ZYDIS_CATEGORY_COND_BR) return Kind::branch;
  switch (raw.mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
      return direct ? Kind::call : Kind::indirect_call;
    case ZYDIS_MNEMONIC_JMP:
      return direct ? Kind::jump : Kind::indirect_jump;
    case ZYDIS_MNEMONIC_RET:
      return Kind::ret;
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
      return Kind::trap;
    case ZYDIS_MNEMONIC_PUSH:
      return Kind::push;
    case ZYDIS_MNEMONIC_SUB:
      return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[0].reg.value == ZYDIS_REGISTER_RSP
                 ? Kind::reserve_stack
                 : Kind::other;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
      return from_memory ? Kind::load : Kind::other;
    case ZYDIS_MNEMONIC_MOVSD:
    case ZYDIS_MNEMONIC_VMOVSD:
      return from_memory ? Kind::load_double : Kind::other;
    case ZYDIS_MNEMONIC_LEA:
      return Kind::load_address;
    case ZYDIS_MNEMONIC_CMP:
      return Kind::compare;
    default:
      return Kind::other;
  }
}

Instruction describe(const ZydisDecodedInstruction& raw, const Operands& operands, LinkAddress address) {
  Instruction result{.address = address, .next = address + raw.length, .kind = kind_of(raw, operands)};
  for (const ZydisDecodedOperand& operand : std::span(operands.data(), raw.operand_count_visible)) {
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      result.immediate = operand.imm.value.u + (operand.imm.is_relative != 0 ? result.next : 0);
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      const LinkAddress origin = operand.mem.base == ZYDIS_REGISTER_RIP ? result.next : 0;
      result.memory = {
          register_of(operand.mem.base), operand.mem.disp.value + static_cast<std::int64_t>(origin),
          static_cast<std::uint16_t>(result.kind == Kind::load_address ? 0 : operand.size / CHAR_BIT),
          (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0};
    } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
               (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
      result.destination = register_of(operand.reg.value);
    }
  }
  if (result.destination) result.written.set(*result.destination);
  if (raw.mnemonic == ZYDIS_MNEMONIC_JZ) result.next_if_unequal = result.next;
  if (raw.mnemonic == ZYDIS_MNEMONIC_JNZ) result.next_if_unequal = result.immediate;
  const bool pushes_register = result.kind == Kind::push && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER;
  result.cheap_to_probe = pushes_register || result.kind == Kind::call || result.kind == Kind::jump ||
                          result.kind == Kind::branch;
  return result;
}

}  // namespace

Code::Code(std::span<const std::uint8_t> bytes, LinkAddress start) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction raw;
  Operands operands;
  for (std::size_t at = 0; at < bytes.size(); at += raw.length) {
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, &bytes[at], bytes.size() - at, &raw, operands.data())))
      break;
    instructions_.push_back(describe(raw, operands, start + at));
  }
}

FrameShape Code::frame_shape() const {
  std::uint64_t size = word_size;
  for (const Instruction& each : instructions_) {
    if (each.is_call()) break;
    if (each.kind == Kind::push) size += word_size;
    if (each.kind == Kind::reserve_stack) size += each.immediate.value_or(0);
  }
  return {size, word_size};
}

std::optional<LinkAddress> Code::slot_of_stub() const {
  for (const Instruction& each : instructions_) {
    if (each.kind == Kind::indirect_jump && each.memory && !each.calls_back()) return each.memory->offset;
    // Only a landing pad may come first, and the slot's number, which mold's stubs load.
    if (each.kind != Kind::other || (each.destination && !each.immediate) || each.memory) break;
  }
  return std::nullopt;
}

}  // namespace loopscope::probes
