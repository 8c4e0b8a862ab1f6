#include "probes/runtimes/python/codes.hpp"

#include <climits>

#include "probes/runtimes/python/line_table.hpp"

namespace loopscope::probes::python {
namespace {

/// "main.<locals>.Handler.get" gives "Handler.get". One with no name of its own keeps that of the function
/// around it, as "main.<lambda>".
std::string short_name(std::string name) {
  constexpr std::string_view mark = ".<locals>.";
  for (std::size_t at = 0; (at = name.find(mark)) != std::string::npos;) {
    const std::size_t inner = at + mark.size();
    name = name[inner] == '<' ? name.substr(0, at + 1) + name.substr(inner) : name.substr(inner);
  }
  return name;
}

}  // namespace

trace::Frame::Owner Codes::owner_of(std::string_view file) const {
  using Owner = trace::Frame::Owner;
  // Such code is frozen into the interpreter, or generated, as a dataclass's methods are.
  if (file.starts_with('<'))
    return origins_.runs_from_string && (file == "<string>" || file == "<stdin>") ? Owner::user
                                                                                  : Owner::runtime;
  if (file.find("/site-packages/") != file.npos || file.find("/dist-packages/") != file.npos)
    return Owner::dependency;
  return file.starts_with(origins_.standard_library) ? Owner::runtime : Owner::user;
}

std::optional<Codes::Code> Codes::read(const Objects& objects, const python_frame& frame) const {
  constexpr std::size_t longest_name = 300;
  constexpr std::size_t longest_table = 4 << 20;
  const Address code{frame.code};
  if (!objects.is(code, "code") || objects.field(code, layout_.frame.code_name).value != frame.code_name ||
      objects.field(code, layout_.frame.code_lines).value != frame.code_lines)
    return std::nullopt;
  const std::string file = objects.text(objects.field(code, layout_.code.file), PATH_MAX);
  const std::string name = short_name(objects.text({frame.code_name}, longest_name));
  const auto line = objects.memory().get<std::uint32_t>(code + layout_.code.first_line);
  if (name.empty() || !line) return std::nullopt;
  return Code{{.function = name, .file = file, .line = *line, .owner = owner_of(file), .start_line = *line},
              objects.bytes({frame.code_lines}, longest_table)};
}

std::optional<trace::Frame> Codes::describe(const Objects& objects, const python_frame& frame) {
  constexpr std::size_t most_bytes = 16 << 20;
  const Key key{frame.code, frame.code_name, frame.code_lines};
  const std::scoped_lock lock(mutex_);
  auto known = codes_.find(key);
  if (known == codes_.end()) {
    auto code = read(objects, frame);
    if (!code) return std::nullopt;
    if (bytes_ > most_bytes) {
      codes_.clear();
      bytes_ = 0;
    }
    bytes_ += sizeof(Code) + code->line_table.size() + code->start.file.size();
    known = codes_.emplace(key, std::move(*code)).first;
  }
  trace::Frame named = known->second.start;
  // A frame that has not begun points before its first instruction.
  const std::uint64_t first = frame.code + layout_.code.instructions;
  if (frame.instruction < first) return named;
  const SourcePosition position =
      position_in(known->second.line_table, named.start_line, (frame.instruction - first) / 2);
  named.line = position.line;
  named.column = position.column;
  return named;
}

std::optional<trace::Frame> Codes::describe_function(const Objects& objects, Address function) {
  if (!objects.is(function, "function")) return std::nullopt;
  const Address code = objects.field(function, offset::function_code);
  return describe(objects, {.code = code.value,
                            .code_name = objects.field(code, layout_.frame.code_name).value,
                            .code_lines = objects.field(code, layout_.frame.code_lines).value});
}

Address Codes::place_of_local(const Objects& objects, const python_frame& frame,
                              std::string_view name) const {
  constexpr std::size_t most_locals = 64;
  Address place{frame.address + layout_.frame_locals};
  for (const Address local :
       objects.items(objects.field({frame.code}, layout_.code.local_names), most_locals)) {
    if (objects.text(local, name.size() + 1) == name) return place;
    place = place + word_size;
  }
  return {};
}

}  // namespace loopscope::probes::python
