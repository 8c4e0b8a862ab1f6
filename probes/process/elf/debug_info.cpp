#include "probes/process/elf/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <array>
#include <cstdlib>
#include <span>

namespace loopscope::probes {
namespace {

template <typename T>
using Malloced = std::unique_ptr<T, void (*)(void*)>;

std::uint32_t number_in(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
  return static_cast<std::uint32_t>(value);
}

std::optional<Dwarf_Die> unit_at(Dwarf* dwarf, LinkAddress address) {
  Dwarf_Die unit;
  if (dwarf_addrdie(dwarf, address, &unit) != nullptr) return unit;
  // Clang writes no index of addresses.
  for (Dwarf_CU* each = nullptr;
       dwarf_get_units(dwarf, each, &each, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, address) == 1) return unit;
  }
  return std::nullopt;
}

bool is_function(Dwarf_Die& die) {
  return dwarf_tag(&die) == DW_TAG_subprogram || dwarf_tag(&die) == DW_TAG_inlined_subroutine;
}

/// Collects the functions that hold the address, the outermost first. Code may lie in a scope that has no
/// addresses of its own, as a lambda's does in its class, so those are searched too.
bool find_functions(Dwarf_Die& scope, LinkAddress address, int depth, std::vector<Dwarf_Die>& found) {
  constexpr int max_depth = 128;
  Dwarf_Die child;
  if (depth == max_depth || dwarf_child(&scope, &child) != 0) return false;
  do {
    if (dwarf_haspc(&child, address) == 1) {
      if (is_function(child)) found.push_back(child);
      find_functions(child, address, depth + 1, found);
      return true;
    }
    const bool may_hold_code = found.empty() && dwarf_tag(&child) != DW_TAG_inlined_subroutine;
    if (may_hold_code && find_functions(child, address, depth + 1, found)) return true;
  } while (dwarf_siblingof(&child, &child) == 0);
  return false;
}

/// The entry that declares a function, which is the one that lies within its class and namespaces.
Dwarf_Die declaration_of(Dwarf_Die die) {
  for (const unsigned link : {DW_AT_abstract_origin, DW_AT_abstract_origin, DW_AT_specification}) {
    Dwarf_Attribute attribute;
    Dwarf_Die linked;
    if (dwarf_formref_die(dwarf_attr(&die, link, &attribute), &linked) != nullptr) die = linked;
  }
  return die;
}

std::string qualified_name(Dwarf_Die& declaration, int depth) {
  constexpr int max_depth = 4;
  Dwarf_Die* scopes = nullptr;
  const int count = dwarf_getscopes_die(&declaration, &scopes);
  const Malloced<Dwarf_Die> owner(scopes, std::free);
  std::string name;
  for (int index = 0; index + 1 < count; ++index) {
    std::string part;
    const bool is_enclosing_function = index > 0 && is_function(scopes[index]) && depth < max_depth;
    if (is_enclosing_function) {
      Dwarf_Die enclosing = declaration_of(scopes[index]);
      part = qualified_name(enclosing, depth + 1);
    } else if (const char* own = dwarf_diename(&scopes[index])) {
      part = own;
      if (!part.starts_with("operator")) part.erase(std::min(part.find('<'), part.size()));
    }
    if (!part.empty()) name = name.empty() ? part : part.append("::").append(name);
    if (is_enclosing_function) break;
  }
  return name;
}

std::string file_of_call(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  const char* name = dwarf_filesrc(files, number_in(inlined, DW_AT_call_file), nullptr, nullptr);
  return name != nullptr ? name : "";
}

SourcePlace innermost_place(Dwarf_Die& unit, LinkAddress address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  const char* file = dwarf_linesrc(row, nullptr, nullptr);
  int line = 0;
  int column = 0;
  dwarf_lineno(row, &line);
  dwarf_linecol(row, &column);
  return {"", file != nullptr ? file : "", static_cast<std::uint32_t>(line),
          static_cast<std::uint32_t>(column)};
}

}  // namespace

DebugInfo::DebugInfo(const ElfFile& file)
    : elf_(file.open_handle()), unwind_tables_(dwarf_getcfi_elf(elf_.get()), dwarf_cfi_end) {}

std::optional<UnwindRule> DebugInfo::unwind_rule(LinkAddress address) const {
  constexpr std::size_t max_remembered = 16384;
  const std::scoped_lock lock(mutex_);
  if (rules_.size() == max_remembered) rules_.clear();
  const auto [known, is_new] = rules_.try_emplace(address);
  if (is_new) known->second = read_unwind_rule(address);
  return known->second;
}

std::optional<UnwindRule> DebugInfo::read_unwind_rule(LinkAddress address) const {
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(unwind_tables_.get(), address, &frame) != 0) return std::nullopt;
  const Malloced<Dwarf_Frame> owner(frame, std::free);
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(frame, &steps, &count) != 0 || count != 1 || steps->atom != DW_OP_bregx)
    return std::nullopt;
  if (steps->number != CPU_DWARF_STACK_POINTER && steps->number != CPU_DWARF_FRAME_POINTER)
    return std::nullopt;
  UnwindRule rule{steps->number == CPU_DWARF_STACK_POINTER ? CPU_STACK_POINTER : CPU_FRAME_POINTER,
                  static_cast<std::int64_t>(steps->number2)};

  std::array<Dwarf_Op, 3> storage{};
  const auto saved_at = [&](int number) {
    const bool is_saved = dwarf_frame_register(frame, number, storage.data(), &steps, &count) == 0 &&
                          count == 2 && steps[0].atom == DW_OP_call_frame_cfa &&
                          steps[1].atom == DW_OP_plus_uconst;
    return is_saved ? std::optional(static_cast<std::int64_t>(steps[1].number)) : std::nullopt;
  };
  rule.saved_frame_pointer = saved_at(CPU_DWARF_FRAME_POINTER);
  rule.saved_return_address = saved_at(dwarf_frame_info(frame, nullptr, nullptr, nullptr));
  // libdw gives no steps for a register that is undefined, and a null pointer for one that is unchanged.
  rule.is_outermost = count == 0 && steps != nullptr;
  return rule;
}

std::vector<SourcePlace> DebugInfo::source_places(LinkAddress address) const {
  const std::scoped_lock lock(mutex_);
  if (!dwarf_) dwarf_.emplace(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr), dwarf_end);
  auto unit = *dwarf_ ? unit_at(dwarf_->get(), address) : std::nullopt;
  std::vector<Dwarf_Die> functions;
  if (!unit || !find_functions(*unit, address, 0, functions)) return {};

  std::vector<SourcePlace> places;
  SourcePlace place = innermost_place(*unit, address);
  for (auto function = functions.rbegin(); function != functions.rend(); ++function) {
    Dwarf_Die declaration = declaration_of(*function);
    const auto [name, is_new] = function_names_.try_emplace(dwarf_dieoffset(&declaration));
    if (is_new) name->second = qualified_name(declaration, 0);
    place.function = name->second;
    int start_line = 0;
    dwarf_decl_line(&*function, &start_line);
    place.start_line = start_line;
    places.push_back(place);
    place = {"", file_of_call(*unit, *function), number_in(*function, DW_AT_call_line),
             number_in(*function, DW_AT_call_column)};
  }
  return places;
}

}  // namespace loopscope::probes
