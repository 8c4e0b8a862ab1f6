#include "probes/runtimes/v8/functions.hpp"

#include <algorithm>

#include "probes/runtimes/v8/objects.h"
#include "probes/runtimes/v8/script_text.hpp"
#include "trace/stack.hpp"

namespace loopscope::probes::v8 {
namespace {

constexpr std::size_t max_name_length = 300;
constexpr std::size_t max_file_length = 2000;

/// Node 12 names its own modules as relative files: `fs.js`, where later ones say `node:fs`.
std::string with_node_scheme(const std::string& file) {
  constexpr std::string_view extension = ".js";
  const bool is_own =
      file.ends_with(extension) && (file.starts_with("internal/") || file.find('/') == file.npos);
  return is_own ? "node:" + file.substr(0, file.size() - extension.size()) : file;
}

}  // namespace

Value shared_info_of(const Heap& heap, Value function) {
  if (heap.type_of(function) == heap.layout().bound_function_type)
    function = heap.field(function, V8_BOUND_FUNCTION_FIELDS);
  return heap.is_function(function) ? heap.field(function, heap.layout().function_shared) : Value{};
}

bool is_same_function(const function_identity& one, const function_identity& other) {
  return one.script_id == other.script_id && one.literal_id == other.literal_id;
}

SourceMap::Place Script::place_of(int position) const {
  const auto offset = static_cast<std::uint32_t>(std::max(position, 0));
  const auto line = std::ranges::upper_bound(line_starts, offset) - 1;
  return {static_cast<std::uint32_t>(line - line_starts.begin()), offset - *line};
}

bool Script::is_minified_at(std::uint32_t line) const {
  constexpr std::uint32_t long_line = 200, long_average = 100;
  const std::uint32_t end = line + 1 < line_starts.size() ? line_starts[line + 1] : length;
  return end - line_starts[line] > long_line && length / line_starts.size() > long_average;
}

GeneratedFrame Function::frame_at(int position) const {
  GeneratedFrame generated{{.function = name}};
  if (!script) return generated;
  trace::Frame& frame = generated.frame;
  frame.file = script->file;
  frame.owner = owner_of_script(script->file);
  if (script->line_starts.empty()) return generated;

  generated.map = script->map;
  generated.start = script->place_of(start);
  generated.at = position >= start && position <= end ? script->place_of(position) : generated.start;
  // A minified function starts at its parenthesis, and its map may know the name that stands before that.
  if (!name.empty() && start > 0) generated.name = script->place_of(start - static_cast<int>(name.size()));
  const auto line_of = [&](SourceMap::Place place) {
    return std::max(static_cast<int>(place.line) + script->first_line, 1);
  };
  frame.start_line = line_of(generated.start);
  frame.line = line_of(generated.at);
  frame.column = generated.at.column + 1;
  if (script->is_minified_at(generated.start.line)) frame.start_column = generated.start.column + 1;
  return generated;
}

function_identity Functions::identity_of(const Memory& memory, Value shared) const {
  function_identity identity{};
  read_identity(&memory, &layout_.route, shared.bits, &identity);
  return identity;
}

std::shared_ptr<const Script> Functions::script_of(const Heap& heap, const Memory& live, Value shared) {
  Value object = heap.field(shared, layout_.shared_script);
  // A debugger puts an object of its own in between.
  if (heap.type_of(object) != layout_.script_type) object = heap.field(object, layout_.debug_info_script);
  if (heap.type_of(object) != layout_.script_type) return nullptr;
  const int id = heap.field(object, layout_.route.script_id + Value::tag).integer();
  if (const auto known = scripts_.find(id); known != scripts_.end()) return known->second;

  const Heap live_heap(live, heap.layout());
  const Value name = heap.field(object, layout_.script_name);
  const Value source = heap.field(object, layout_.script_source);
  auto script =
      std::make_shared<Script>(Script{.file = path_of_script(text_of(heap, name, max_file_length))});
  if (heap.layout().is_version_7()) script->file = with_node_scheme(script->file);
  std::optional<ScriptText> text = read_script_text(live_heap, source);
  // The collector is moving them, or has meanwhile, and what was read may be nothing or something else's.
  if (!text || live_heap.is_being_moved(object) || live_heap.is_being_moved(name) ||
      live_heap.is_being_moved(source) || live_heap.field(object, layout_.script_name) != name ||
      live_heap.field(object, layout_.script_source) != source) {
    return nullptr;
  }
  script->line_starts = std::move(text->line_starts);
  script->length = text->length;
  script->wrapper_parameters_end = text->wrapper_parameters_end;
  script->first_line +=
      std::clamp(heap.field(object, layout_.script_line_offset).integer(), -(1 << 24), 1 << 24);
  if (text->map_comment && load_map_) script->map = load_map_(script->file, std::move(*text->map_comment));
  scripts_[id] = script;
  return script;
}

bool Functions::read_scope(const Heap& heap, Value scope, Function& function) const {
  // A function's scope goes on with its name, a slot number, and the name that V8 has inferred.
  constexpr std::int64_t inferred_name = 2 * word;
  const std::int64_t names = heap.after_locals(scope);
  // A script's has none of these, and starts with its positions, of which the first is 0.
  const bool has_names =
      heap.field(scope, names).is_object() || (heap.field(scope, names + inferred_name).is_object() &&
                                               heap.field(scope, names + inferred_name + word).is_integer());
  if (has_names && function.name.empty()) {
    const Value inferred = heap.field(scope, names + inferred_name);
    if (heap.is_being_moved(inferred)) return false;
    function.name = text_of(heap, inferred, max_name_length);
  }
  const std::int64_t positions =
      layout_.scope_start != 0 ? layout_.scope_start : names + (has_names ? inferred_name + word : 0);
  function.start = std::max(heap.field(scope, positions).integer(), 0);
  function.end = heap.field(scope, positions + word).integer();
  if (function.name.empty() && function.start == 0) function.name = trace::top_level_name;
  return true;
}

/// A script that is in use outlasts its functions, since its source map is slow to load again.
void Functions::make_room() {
  constexpr std::size_t max_remembered = 8192;
  if (functions_.size() + scripts_.size() < max_remembered) return;
  std::erase_if(scripts_, [](const auto& entry) { return entry.second.use_count() == 1; });
  functions_.clear();
}

std::shared_ptr<const Function> Functions::find(const Heap& heap, const Memory& live,
                                                const function_identity& identity) {
  const std::tuple key(identity.shared, identity.script_id, identity.literal_id);
  if (const auto known = functions_.find(key); known != functions_.end()) return known->second;
  const Value shared{identity.shared};
  if (heap.type_of(shared) != heap.layout().shared_info_type) return nullptr;
  if (!is_same_function(identity_of(heap.memory(), shared), identity)) return nullptr;

  make_room();
  auto function =
      std::make_shared<Function>(Function{text_of(heap, heap.declared_name(shared), max_name_length)});
  const Value scope = heap.field(shared, heap.layout().shared_name_or_scope);
  const Value name = heap.declared_name(shared);
  if (heap.type_of(scope) == heap.layout().scope_info_type) {
    function->script = script_of(heap, live, shared);
    if (!function->script || !read_scope(heap, scope, *function)) return nullptr;
    // The script is literal 0. Where V8 wraps a module itself, the module's first function is literal 2.
    if (identity.literal_id == 1 && function->start < function->script->wrapper_parameters_end &&
        (function->name.empty() || function->name.ends_with("<anonymous>")))
      function->name = trace::top_level_name;
  } else if (!heap.is_string(scope) && !scope.is_integer()) {
    return nullptr;
  }
  // Read again, past the cache: a name that has been moved meanwhile is better not given at all.
  const Heap live_heap(live, heap.layout());
  if (heap.is_being_moved(name)) return nullptr;
  if (live_heap.declared_name(shared) != name || !is_same_function(identity_of(live, shared), identity))
    return nullptr;

  return functions_[key] = std::move(function);
}

std::optional<GeneratedFrame> Functions::definition_of(const Heap& heap, const Memory& live, Value function) {
  const Value shared = shared_info_of(heap, function);
  const auto known = find(heap, live, identity_of(heap.memory(), shared));
  if (!known) return std::nullopt;
  Function defined = *known;
  // Until its first call it has no scope. Its first field then holds its inferred name and its positions.
  if (const Value data = heap.field(shared, word);
      !defined.script && heap.is_string(heap.field(data, word))) {
    defined.script = script_of(heap, live, shared);
    defined.start = defined.end = heap.memory().get<int>(data.at(2 * word)).value_or(0);
    if (defined.name.empty()) defined.name = text_of(heap, heap.field(data, word), max_name_length);
  }
  // Function.prototype, which serves as a callback that does nothing, has a script with no name.
  if (defined.script && defined.script->file.empty() && defined.start == 0) return GeneratedFrame{};
  return defined.frame_at(defined.start);
}

}  // namespace loopscope::probes::v8
