#include "probes/runtimes/v8/frames.hpp"

#include <bit>
#include <utility>

namespace loopscope::probes::v8 {
namespace {

constexpr std::uint64_t code_alignment = 32;
constexpr std::uint64_t max_code_size = 1 << 20;
constexpr int max_table_size = 1 << 20;
constexpr int no_position = -1;

/// One inlined call: where it is made, and which of the code's literals is the function.
struct Inlining {
  SourcePosition call;
  std::int32_t literal = 0;
  std::int32_t padding = 0;
};

Value strong(Value maybe_weak) { return {maybe_weak.bits & ~std::uint64_t{2}}; }

}  // namespace

v8_frame Frames::frame_in(const linked_frame& linked) const {
  auto frame = std::bit_cast<v8_frame>(linked);
  // Its frames hold no count of arguments, so what follows lies a word higher.
  if (layout_.is_version_7())
    frame.words.bytecode_offset = std::exchange(frame.words.bytecode, frame.words.argument_count);
  return frame;
}

bool Frames::is_javascript(const v8_frame& frame) const {
  const auto type = static_cast<int>(frame.function_type);
  return type >= layout_.first_function_type && type <= layout_.last_function_type;
}

std::string_view Frames::name_of_generated(const v8_frame& frame) const {
  const auto is_of = [&](std::optional<int> type) {
    return frame.words.context % 2 == 0 && type == frame.words.context / 2;
  };
  if (is_of(code_layout_.regexp_frame_type)) return "(compiled RegExp)";
  return is_of(code_layout_.wasm_frame_type) ? "(WebAssembly)" : "(generated code)";
}

std::optional<Frames::Compiled> Frames::find_code(const Heap& heap, Address address) {
  Address start = address - address.value % code_alignment;
  // The header need not be aligned, so long as the instructions after it are.
  for (; address - start < max_code_size; start = start - code_alignment) {
    const Value stream{(start - code_layout_.stream_instructions).value + Value::tag};
    const auto map = heap.memory().get<Value>(stream.at(0));
    if (!map) break;
    if (stream_map_.is_object() ? *map != stream_map_ : heap.type_of(stream) != code_layout_.stream_type)
      continue;
    const Value code = code_layout_.stream_type == code_layout_.code_type
                           ? stream
                           : heap.field(stream, code_layout_.stream_code);
    const auto size = heap.memory().get<std::int32_t>(code.at(code_layout_.code_instruction_size));
    const auto offset = static_cast<std::int64_t>(address - start);
    if (heap.type_of(code) != code_layout_.code_type || !size || offset >= *size) continue;
    stream_map_ = *map;
    return Compiled{code, offset, *size};
  }
  return std::nullopt;
}

std::vector<std::uint8_t> Frames::bytes_of(const Heap& heap, Value array, int data_offset) const {
  const int length = heap.length_of(array);
  if (length <= 0 || length > max_table_size) return {};
  std::vector<std::uint8_t> bytes(length);
  if (!heap.memory().read(array.at(data_offset), bytes.data(), bytes.size())) bytes.clear();
  return bytes;
}

/// Baseline code takes the place of the function's bytecode, and a profiler's flag wraps it.
Value Frames::bytecode_of(const Heap& heap, Value shared) const {
  Value data = heap.field(shared, word);
  if (heap.type_of(data) == code_layout_.code_type) data = heap.field(data, code_layout_.code_deoptimization);
  return heap.type_of(data) == code_layout_.bytecode_type ? data : heap.field(data, word);
}

int Frames::position_in_bytecode(const Heap& heap, Value bytecode, std::int64_t offset) const {
  if (heap.type_of(bytecode) != code_layout_.bytecode_type) return no_position;
  const auto table =
      bytes_of(heap, heap.field(bytecode, code_layout_.bytecode_positions), layout_.array_data);
  const auto position = position_at(table, code_layout_.positions, offset, heap.length_of(bytecode));
  return position ? position->script_offset() : no_position;
}

GeneratedStack Frames::in_baseline_code(const Heap& heap, const v8_frame& frame, const Function& function,
                                        const Compiled& compiled) const {
  const Value bytecode{frame.words.bytecode};
  if (heap.field(compiled.code, code_layout_.code_deoptimization) != bytecode) return {};
  const auto offset = baseline_bytecode_offset(
      bytes_of(heap, heap.field(compiled.code, code_layout_.code_positions), layout_.array_data),
      bytes_of(heap, bytecode, code_layout_.bytecode_data), code_layout_.bytecode_sizes, compiled.offset);
  return {function.frame_at(offset ? position_in_bytecode(heap, bytecode, *offset) : no_position)};
}

GeneratedStack Frames::in_optimised_code(const Heap& heap, const v8_frame& frame, const Function& function,
                                         const Compiled& compiled) {
  const Value data = heap.field(compiled.code, code_layout_.code_deoptimization);
  const auto shared_in = [&](Value holder) {
    const Value object = strong(holder);
    return heap.type_of(object) == layout_.shared_info_type ? object : heap.field(object, word_size);
  };
  const Value owner = shared_in(heap.element(data, code_layout_.deoptimization_shared));
  if (!is_same_function(functions_.identity_of(heap.memory(), owner), frame.identity)) return {};

  const auto table =
      bytes_of(heap, heap.field(compiled.code, code_layout_.code_positions), layout_.array_data);
  lacks_table_ = lacks_table_ || table.empty();
  SourcePosition position =
      position_at(table, code_layout_.positions, compiled.offset, compiled.size).value_or(SourcePosition{});
  const Value inlinings = heap.element(data, code_layout_.deoptimization_inlinings);
  const Value literals = heap.element(data, code_layout_.deoptimization_literals);
  constexpr std::size_t max_inlining_depth = 64;
  GeneratedStack stack;
  while (position.inlining() >= 0) {
    const std::int64_t at = position.inlining() * std::int64_t{sizeof(Inlining)};
    const auto inlining = heap.memory().get<Inlining>(inlinings.at(layout_.array_data + at));
    if (at >= heap.length_of(inlinings) || !inlining || stack.size() == max_inlining_depth) return {};
    const Value shared = inlining->literal < 0 ? owner : shared_in(heap.element(literals, inlining->literal));
    const auto inlined = functions_.find(heap, memory_, functions_.identity_of(heap.memory(), shared));
    if (!inlined) return {};
    stack.push_back(inlined->frame_at(position.script_offset()));
    stack.back().frame.inlined = true;
    position = inlining->call;
  }
  stack.push_back(function.frame_at(position.script_offset()));
  return stack;
}

GeneratedStack Frames::describe_afresh(const v8_frame& frame, std::span<const Address> addresses,
                                       bool is_certain) {
  const CachedMemory cached(memory_);
  const Heap heap(cached, layout_);
  const auto function = functions_.find(heap, memory_, frame.identity);
  if (!function) return {};
  if (!function->script) return {function->frame_at(no_position)};

  for (const Address address : addresses) {
    const auto compiled = find_code(heap, address);
    if (!compiled) continue;
    const int kind =
        cached.get<int>(compiled->code.at(code_layout_.code_flags)).value_or(0) & code_layout_.kind_mask;
    GeneratedStack stack = kind == code_layout_.baseline_kind
                               ? in_baseline_code(heap, frame, *function, *compiled)
                               : in_optimised_code(heap, frame, *function, *compiled);
    if (!stack.empty()) return stack;
    if (is_certain) break;
  }
  const Value offset{frame.words.bytecode_offset};
  if (is_certain || !offset.is_integer()) return {function->frame_at(no_position)};
  const std::int64_t header = code_layout_.bytecode_data - Value::tag;
  const Value bytecode =
      frame.words.bytecode != 0 ? Value{frame.words.bytecode} : bytecode_of(heap, {frame.identity.shared});
  return {function->frame_at(position_in_bytecode(heap, bytecode, offset.integer() - header))};
}

GeneratedFrame Frames::describe(const v8_awaiter& awaiter) {
  GeneratedFrame described{{.function = "(unknown JavaScript)"}};
  if (awaiter.kind == V8_PROMISE_ALL) {
    described.frame.function = "Promise.all";
  } else if (awaiter.kind == V8_PROMISE_ALL_SETTLED) {
    described.frame.function = "Promise.allSettled";
  } else if (awaiter.kind == V8_PROMISE_ANY) {
    described.frame.function = "Promise.any";
  } else {
    // It will resume as an interpreted frame.
    const v8_frame frame{.words = {.bytecode_offset = std::uint64_t(awaiter.bytecode_offset) << 32U},
                         .identity = awaiter.identity};
    if (GeneratedStack stack = describe(frame, {}, false); !stack.empty())
      described = std::move(stack.front());
  }
  described.frame.async = true;
  return described;
}

std::optional<GeneratedFrame> Frames::function_at(Value shared) {
  const CachedMemory cached(memory_);
  const auto function = functions_.find({cached, layout_}, memory_, functions_.identity_of(cached, shared));
  return function ? std::optional(function->frame_at(no_position)) : std::nullopt;
}

GeneratedStack Frames::describe(const v8_frame& frame, std::span<const Address> addresses, bool is_certain) {
  if (!is_certain && !addresses.empty()) return describe_afresh(frame, addresses, is_certain);
  const std::tuple key(frame.identity.shared, frame.identity.script_id, frame.identity.literal_id,
                       is_certain ? addresses.front() : Address{},
                       is_certain ? 0 : frame.words.bytecode_offset);
  // Compiled code is freed and its memory used again, so what is known of it must not be kept for long.
  constexpr std::chrono::seconds longest_memory(5);
  constexpr std::size_t max_remembered = 8192;
  if (const auto now = std::chrono::steady_clock::now();
      now - described_since_ > longest_memory || described_.size() == max_remembered) {
    described_.clear();
    described_since_ = now;
  }
  if (const auto known = described_.find(key); known != described_.end()) return known->second;
  GeneratedStack stack = describe_afresh(frame, addresses, is_certain);
  if (!stack.empty()) described_.emplace(key, stack);
  return stack;
}

}  // namespace loopscope::probes::v8
