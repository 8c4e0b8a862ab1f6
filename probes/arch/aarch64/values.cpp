#include <array>
#include <map>
#include <set>

#include "probes/arch/aarch64/step.hpp"

namespace loopscope::probes::aarch64 {
namespace {

using Kind = Instruction::Kind;
using Effect = Step::Effect;

/// What a register holds on every path to an instruction.
struct Value {
  std::optional<cpu_register> origin;  ///< the register that it was added to; empty for a constant
  std::int64_t offset = 0;
  std::optional<std::int64_t> loaded_from;  ///< a fixed address

  bool operator==(const Value&) const = default;
  Value operator+(std::int64_t amount) const {
    return {origin, static_cast<std::int64_t>(static_cast<std::uint64_t>(offset) + amount)};
  }
};

class Registers {
 public:
  Registers() {
    for (int each = 0; each <= CPU_SP; ++each) forget(each);
  }

  const Value& operator[](cpu_register name) const { return values_.at(name); }
  /// The stack pointer and the frame pointer always stand for themselves.
  void set(cpu_register name, const Value& value) {
    if (name != CPU_SP && name != CPU_FRAME_POINTER) values_.at(name) = value;
  }
  void forget(int name) { values_.at(name) = {static_cast<cpu_register>(name)}; }
  /// Forgets what the other path does not share. False if that is nothing new.
  bool join(const Registers& other) {
    const auto before = values_;
    for (int each = 0; each <= CPU_SP; ++each) {
      if (values_.at(each) != other.values_.at(each)) forget(each);
    }
    return values_ != before;
  }

 private:
  std::array<Value, CPU_SP + 1> values_;
};

/// Empty if neither is a constant.
std::optional<Value> sum_of(const Value& left, const Value& right) {
  if (left.origin && right.origin) return std::nullopt;
  return left.origin ? left + right.offset : right + left.offset;
}

/// The new value of the destination. It also gives the instruction what is known of its operands.
std::optional<Value> result_of(const Step& step, const Registers& before, Instruction& instruction) {
  const auto constant = [&](std::uint64_t number) {
    instruction.immediate = number;
    return Value{.offset = static_cast<std::int64_t>(number)};
  };
  const auto address = [&](const std::optional<Value>& value) {
    if (value && instruction.kind == Kind::other && step.source != CPU_SP) {
      instruction.kind = Kind::load_address;
      instruction.memory = {value->origin, value->offset};
    }
    return value;
  };
  const Value source = step.source ? before[*step.source] : Value{};
  const Value addend = step.addend ? before[*step.addend] : Value{};
  switch (step.effect) {
    case Effect::set:
      return constant(step.amount);
    case Effect::set_page:
      return Value{.offset = step.amount};
    case Effect::set_address:
      return address(Value{.offset = step.amount});
    case Effect::insert_bits:
      if (source.origin) return std::nullopt;
      return constant((source.offset & ~(std::uint64_t{0xffff} << step.shift)) |
                      static_cast<std::uint64_t>(step.amount) << step.shift);
    case Effect::copy:
      // A plain copy goes by its own name, as CPU_V8_ROOT has to.
      return source.origin && source.offset == 0 && !source.loaded_from ? std::nullopt
                                                                        : std::optional(source);
    case Effect::add:
      return address(sum_of(source + step.amount, addend));
    case Effect::subtract:
      if (instruction.kind == Kind::reserve_stack && !addend.origin) instruction.immediate = addend.offset;
      return std::nullopt;
    case Effect::load_pointer:
      if (!instruction.memory || instruction.memory->base) return std::nullopt;
      return Value{instruction.destination, 0, instruction.memory->offset};
    default:
      return std::nullopt;
  }
}

Instruction run(const Step& step, Registers& registers) {
  const Registers before = registers;
  Instruction instruction = step.instruction;
  const auto base = instruction.memory ? instruction.memory->base : std::nullopt;
  if (base) {
    const Value start = before[*base] + instruction.memory->offset;
    const Value whole = sum_of(start, step.addend ? before[*step.addend] : Value{}).value_or(start);
    instruction.memory->base = whole.origin;
    instruction.memory->offset = whole.offset;
  }
  // Code that is built with -fno-plt calls a shared library this way.
  const bool is_indirect = instruction.kind == Kind::indirect_call || instruction.kind == Kind::indirect_jump;
  if (const auto slot = is_indirect && step.source ? before[*step.source].loaded_from : std::nullopt)
    instruction.memory = {.offset = *slot, .size = word_size};

  const std::optional<Value> result = result_of(step, before, instruction);
  for (int each = 0; each <= CPU_SP; ++each) {
    if (instruction.writes(static_cast<cpu_register>(each)) ||
        (instruction.is_call() && (each <= CPU_X18 || each == CPU_X30)))
      registers.forget(each);
  }
  if (base && step.writeback) registers.set(*base, before[*base] + *step.writeback);
  if (result && instruction.destination) registers.set(*instruction.destination, *result);
  return instruction;
}

/// Runs each block again whenever less comes to be known at its start.
class Flow {
 public:
  explicit Flow(std::span<const Step> steps) : steps_(steps), done_(steps.size()) {
    for (const Step& each : steps) {
      if (const auto target = target_of(each.instruction)) targets_.insert(*target);
    }
  }

  std::vector<Instruction> finish() {
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      // What nothing is seen to lead to is the entry, or a case of a jump table.
      if (done_[index].next == 0) reach(index, at_table_jumps_.value_or(Registers{}));
      while (!waiting_.empty()) run_block(waiting_.extract(waiting_.begin()).value());
    }
    return std::move(done_);
  }

 private:
  std::optional<std::size_t> target_of(const Instruction& each) const {
    const std::size_t index = (each.immediate.value_or(0) - steps_[0].instruction.address) / instruction_size;
    const bool jumps = each.kind == Kind::jump || each.kind == Kind::branch;
    return jumps && index < steps_.size() ? std::optional(index) : std::nullopt;
  }

  void reach(std::size_t index, const Registers& registers) {
    const auto [known, is_new] = at_starts_.try_emplace(index, registers);
    if (is_new || known->second.join(registers)) waiting_.insert(index);
  }

  void run_block(std::size_t index) {
    Registers registers = at_starts_.at(index);
    for (;;) {
      const Instruction& each = done_[index] = run(steps_[index], registers);
      if (const auto target = target_of(each)) reach(*target, registers);
      if (each.kind == Kind::indirect_jump)
        (at_table_jumps_ ? *at_table_jumps_ : at_table_jumps_.emplace(registers)).join(registers);
      if (!each.may_go_on() || ++index == steps_.size()) return;
      if (targets_.contains(index) || at_starts_.contains(index)) return reach(index, registers);
    }
  }

  std::span<const Step> steps_;
  std::vector<Instruction> done_;
  std::set<std::size_t> targets_;
  std::map<std::size_t, Registers> at_starts_;
  std::optional<Registers> at_table_jumps_;
  std::set<std::size_t> waiting_;
};

}  // namespace

std::vector<Instruction> follow_values(std::span<const Step> steps) { return Flow(steps).finish(); }

}  // namespace loopscope::probes::aarch64
