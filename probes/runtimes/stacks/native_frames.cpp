#include "probes/runtimes/stacks/native_frames.hpp"

#include <algorithm>
#include <array>

#include "probes/process/elf/outline.hpp"

namespace loopscope::probes {
namespace {

using Owner = trace::Frame::Owner;

constexpr std::size_t max_name_length = 300;
constexpr int max_native_frames = 1024;

// With the parts of the C library that it loads itself, and the allocators that stand in for its own.
constexpr std::array runtime_files{"libc.so",     "libc-",       "libm.so",   "libm-",     "libpthread",
                                   "libdl",       "ld-",         "libnss_",   "libresolv", "libjemalloc",
                                   "libtcmalloc", "libmimalloc", "libstdc++", "libc++",    "libgcc_s",
                                   "libuv.",      "libloopcore"};
constexpr std::array runtime_functions{"uv_", "loopcore::", "std::", "__", "_start"};

bool starts_with_any(std::string_view text, const auto& prefixes) {
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return text.starts_with(prefix); });
}

std::string_view file_name_of(const Module& module) {
  return std::string_view(module.path).substr(module.path.rfind('/') + 1);
}

/// A file's name goes on with more of its version than the name by which it is needed.
bool is_among(std::string_view file, const std::vector<std::string>& needed) {
  return std::ranges::any_of(needed, [&](const std::string& name) { return file.starts_with(name); });
}

const DebugInfo& debug_info(const Module& module) { return module.elf->derived<DebugInfo>(); }

Address code_at(const Memory& stack, Address slot) { return {cpu_code_address(stack.pointer(slot).value)}; }

/// "void ns::f<a::b>(int)" gives "ns::f".
std::string plain_name(std::string_view symbol) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  std::string name = without_parameters(demangle(symbol.substr(0, symbol.find(".llvm."))));
  // Rust's symbols have C++'s form, with a hash at the end and escapes for what C++ has no letter for.
  constexpr std::size_t hash_length = 19;
  if (name.size() > hash_length && name.rfind("::h") == name.size() - hash_length &&
      symbol.find("17h") != symbol.npos)
    name.resize(name.size() - hash_length);
  for (const auto& [escape, meaning] : {std::pair{"$LT$", "<"}, {"$GT$", ">"}}) {
    for (std::size_t at = 0; (at = name.find(escape)) != std::string::npos;)
      name.replace(at, std::strlen(escape), meaning);
  }
  for (std::size_t at = 0; (at = name.find(unnamed)) != std::string::npos;) name.erase(at, unnamed.size());
  std::string plain;
  int depth = 0;
  for (const char letter : name) {
    const bool is_operator = plain.find("operator") != std::string::npos;
    if (!is_operator && (letter == '<' || letter == '(')) ++depth;
    if (depth == 0) plain += letter;
    if (depth == 0 && letter == ' ' && !is_operator) plain.clear();
    if (depth > 0 && (letter == '>' || letter == ')')) --depth;
  }
  return plain;
}

}  // namespace

NativeFrames::NativeFrames(Modules& modules, const NativeCode& code) : modules_(modules), code_(code) {
  if (code.all_runtime == nullptr) return;
  runtime_libraries_ = code.all_runtime->elf->needed_libraries();
  for (const Module& module : modules.all()) {
    if (is_among(file_name_of(module), runtime_libraries_))
      std::ranges::move(module.elf->needed_libraries(), std::back_inserter(runtime_libraries_));
  }
}

bool NativeFrames::is_runtime_extension(const Module& module) {
  const auto is_in_folder = [&](const Module& each) {
    return std::ranges::any_of(code_.runtime_folders, [&](std::string_view folder) {
      return each.path.find(folder) != std::string::npos;
    });
  };
  const auto needs_it = [&](const Module& each) {
    return is_in_folder(each) && is_among(file_name_of(module), each.elf->needed_libraries());
  };
  const auto [known, is_new] = runtime_extensions_.try_emplace(&module);
  if (is_new) known->second = is_in_folder(module) || modules_.first(needs_it) != nullptr;
  return known->second;
}

Owner NativeFrames::owner_of(const Module& module, std::string_view function) {
  const std::string_view file = file_name_of(module);
  // Cython gives this prefix to the functions that it compiles.
  const bool is_reserved = starts_with_any(function, runtime_functions) && !function.starts_with("__pyx_");
  if (&module == code_.all_runtime || starts_with_any(file, runtime_files) || is_reserved ||
      is_runtime_extension(module)) {
    return Owner::runtime;
  }
  const bool is_library = file.find(".so") != std::string_view::npos;
  // The runtime's own libraries, where a distribution has split them off.
  if (is_library && is_among(file, runtime_libraries_)) return Owner::runtime;
  // An interpreter loads parts of itself as it loads extensions, and only their folder tells them apart.
  if (is_library && code_.all_runtime != nullptr && code_.package_folder.empty()) return Owner::runtime;
  const bool is_packaged =
      !code_.package_folder.empty() && module.path.find(code_.package_folder) != std::string::npos;
  return is_library || is_packaged ? Owner::dependency : Owner::user;
}

trace::Stack NativeFrames::describe(const Modules::Place& place) {
  const Module& module = *place.module;
  trace::Stack frames;
  if (owner_of(module, "") != Owner::runtime) {
    for (SourcePlace& source : debug_info(module).source_places(place.address)) {
      const Owner owner = owner_of(module, source.function);
      frames.push_back({source.function.substr(0, max_name_length), std::move(source.file), source.line,
                        source.column, owner, true, true, source.start_line});
    }
  }
  if (!frames.empty()) {
    frames.back().inlined = false;
    return frames;
  }
  const auto symbol = module.elf->symbol_containing(place.address);
  const std::string name = symbol ? plain_name(symbol->name).substr(0, max_name_length)
                                  : modules_.name_at(module.locate(place.address));
  return {{.function = name, .file = module.path, .owner = owner_of(module, name), .native = true}};
}

const trace::Stack& NativeFrames::frames_at(Address address) {
  static const trace::Stack none;
  static const trace::Stack vdso{{.function = "clock_gettime", .file = "[vdso]", .native = true}};
  if (const auto known = frames_.find(address); known != frames_.end()) return known->second;
  if (modules_.is_vdso(address)) return vdso;
  const auto place = modules_.find(address);
  if (!place) return none;
  constexpr std::size_t max_remembered = 8192;
  if (frames_.size() == max_remembered) frames_.clear();
  return frames_[address] = describe(*place);
}

bool NativeFrames::is_linked(const Modules::Place& place) const {
  const auto symbol = place.module->elf->symbol_containing(place.address);
  return symbol && !code_.linked_prefix.empty() && symbol->name.starts_with(code_.linked_prefix);
}

std::optional<UnwindRule> NativeFrames::rule_at(Address address, bool is_innermost) {
  if (modules_.is_vdso(address)) return rule_in_vdso();
  const auto place = modules_.find(address);
  if (!place) return std::nullopt;
  const ElfFile& elf = *place->module->elf;
  if (is_linked(*place)) return std::nullopt;
  if (const auto rule = debug_info(*place->module).unwind_rule(place->address)) return rule;
  const auto stubs = is_innermost ? elf.section(".plt") : std::nullopt;
  if (stubs && place->address - stubs->address < stubs->bytes.size()) return rule_at_entry();
  return std::nullopt;
}

/// The kernel tells a sleeping thread's stack pointer, but not its frame pointer. That one lies as far up
/// as the function's prologue has gone down, or a few pushed arguments further.
Address NativeFrames::guess_frame_pointer(const Memory& stack, Address program_counter,
                                          Address stack_pointer) {
  const auto place = modules_.find(program_counter);
  const auto symbol = place ? place->module->elf->function_containing(place->address) : std::nullopt;
  if (!symbol) return {};
  constexpr int max_pushed_arguments = 8;
  Address guess = place->module->elf->code(symbol).frame_shape().frame_pointer(stack_pointer);
  for (int pushed = 0; pushed <= max_pushed_arguments; ++pushed, guess = guess + word_size) {
    const auto caller = modules_.find(code_at(stack, guess + offsetof(cpu_frame_record, return_address)));
    if (caller && debug_info(*caller->module).unwind_rule(caller->address - 1)) return guess;
  }
  return {};
}

/// Empty unless a direct call leaves this return address.
std::optional<NativeFrames::Callee> NativeFrames::callee_before(Address return_address) {
  constexpr std::size_t max_remembered = 1024;
  if (callees_.size() == max_remembered) callees_.clear();
  const auto [known, is_new] = callees_.try_emplace(return_address);
  const auto place = is_new ? modules_.find(return_address) : std::nullopt;
  if (!place) return known->second;
  const ElfFile& elf = *place->module->elf;
  const auto call = instruction_before(elf, place->address);
  if (call && call->kind == Instruction::Kind::call) {
    const LinkAddress target = call->immediate.value_or(0);
    known->second = {place->module->locate(target), elf.code(elf.function_containing(target)).frame_shape()};
  }
  return known->second;
}

/// Nor does the kernel tell the link register, which alone leads out of a function that calls no other. Its
/// caller's record is a little way up the stack. Dead ones may lie before it, but their frames do not end
/// here.
std::optional<NativeFrames::Caller> NativeFrames::guess_caller_of_leaf(const Memory& stack,
                                                                       Address stack_pointer) {
  const std::uint64_t reach = call_convention.pushed == 0 ? 1024 : 0;
  for (Address record = stack_pointer; record - stack_pointer < reach; record = record + word_size) {
    const Address returns_to = code_at(stack, record + offsetof(cpu_frame_record, return_address));
    const bool is_record = stack.pointer(record) > record && is_in_known_file(returns_to);
    const auto callee = is_record ? callee_before(returns_to) : std::nullopt;
    if (callee && callee->shape.frame_pointer(stack_pointer) == record)
      return Caller{
          callee->function, {returns_to, stack_pointer + callee->shape.size, true}, stack.pointer(record)};
  }
  return std::nullopt;
}

NativeFrames::End NativeFrames::unwind(const Snapshot& taken, trace::Stack& stack,
                                       std::vector<Address>* ends) {
  const StackCopy copy(taken);
  const auto append = [&](const trace::Stack& frames, Address end) {
    std::ranges::copy(frames, std::back_inserter(stack));
    if (ends != nullptr) ends->resize(stack.size(), end);
  };
  const auto& registers = taken.head.registers.value;
  End at{{registers[CPU_PROGRAM_COUNTER]}, {registers[CPU_STACK_POINTER]}};
  Address frame_pointer{registers[CPU_FRAME_POINTER]};
  for (int depth = 0; depth < max_native_frames; ++depth) {
    // A return address may be the first of the next line, or of the next function.
    const Address within = at.program_counter - (at.has_moved ? 1 : 0);
    const auto rule = rule_at(within, !at.has_moved);
    if (!rule) {
      // Hand-written assembly, as in a cipher, may have no unwind table. It is native code all the same.
      const auto place = at.has_moved ? std::nullopt : modules_.find(within);
      if (!place || is_linked(*place) || !taken.is_outside_language()) return at;
      append(frames_at(within), at.stack_pointer);
      return {{}, at.stack_pointer, true};
    }
    if (rule->base == CPU_FRAME_POINTER && !frame_pointer)
      frame_pointer = guess_frame_pointer(copy, within, at.stack_pointer);
    const Address caller =
        (rule->base == CPU_FRAME_POINTER ? frame_pointer : at.stack_pointer) + rule->caller_stack_pointer;
    append(frames_at(within), std::max(caller, at.stack_pointer));
    // Only the innermost function can be without a frame, and still have its return address in a register.
    const bool is_leaf = !rule->saved_return_address;
    if (rule->is_outermost ||
        (is_leaf ? at.has_moved || caller < at.stack_pointer : caller <= at.stack_pointer))
      return {{}, at.stack_pointer, true};
    const auto return_address = is_leaf ? cpu_link_address(&taken.head.registers)
                                        : copy.get<std::uint64_t>(caller + *rule->saved_return_address);
    if (const auto guess =
            is_leaf && return_address == 0U ? guess_caller_of_leaf(copy, caller) : std::nullopt) {
      append(function_at(guess->function).frames, guess->outer.stack_pointer);
      at = guess->outer;
      frame_pointer = guess->frame_pointer;
      continue;
    }
    if (!return_address || *return_address == 0) return {{}, caller, true, !return_address};
    if (rule->saved_frame_pointer) frame_pointer = copy.pointer(caller + *rule->saved_frame_pointer);
    at = {{cpu_code_address(*return_address)}, caller, true};
  }
  return {{}, at.stack_pointer, true, true};
}

StackReading NativeFrames::read(const Snapshot& taken) {
  StackReading reading;
  if (unwind(taken, reading.frames).is_cut) reading.frames.push_back(trace::cut_placeholder());
  return reading;
}

StackReading NativeFrames::function_at(Address function) {
  const trace::Stack& frames = frames_at(function);
  return frames.empty() ? StackReading{} : StackReading{.frames = {frames.back()}};
}

}  // namespace loopscope::probes
