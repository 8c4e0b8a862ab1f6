#include "tests/differential/program.hpp"

namespace loopscope::differential {
namespace {

std::string source_of(const Op& op, const std::string& indent, const std::string& last_line = "");

std::string lines_of(const std::vector<Op>& ops, const std::string& indent) {
  std::string text;
  for (const Op& op : ops) text += indent + source_of(op, indent) + ";\n";
  return text;
}

std::string block_of(const Op& op, const std::string& indent, const std::string& first,
                     const std::string& last) {
  const std::string inner = indent + "  ";
  const auto line = [&](const std::string& text) { return text.empty() ? text : inner + text + ";\n"; };
  return "{\n" + line(first) + lines_of(op.body, inner) + line(last) + indent + "}";
}

std::string source_of(const Op& op, const std::string& indent, const std::string& last_line) {
  const std::string id = std::to_string(op.id);
  const std::string number = std::to_string(op.number);
  const auto callback = [&](const std::string& first) {
    return "=> " + block_of(op, indent, first, last_line) + ")";
  };
  const auto function = [&](const std::string& value) {
    const std::string result = op.parts.empty() ? id : source_of(op.parts[0], indent + "  ");
    return "=> " +
           block_of(op, indent, "note(" + id + ", " + value + ")",
                    (op.throws ? "throw " : "return ") + result) +
           ")";
  };
  const auto links = [&](const std::string& before, const std::string& after) {
    std::string text;
    for (std::size_t link = 1; link < op.parts.size(); ++link)
      text.append(before).append(source_of(op.parts[link], indent)).append(after);
    return text;
  };

  switch (op.kind) {
    case Kind::timeout:
      return "timeout(" + id + ", round, " + number + ", () " + callback("");
    case Kind::interval:
      return "interval(" + id + ", " + std::to_string(interval_rounds) + ", " + number + ", (round) " +
             callback("");
    case Kind::immediate:
      return "immediate(" + id + ", round, () " + callback("");
    case Kind::file:
      return "file(" + id + ", round, () " + callback("");
    case Kind::tick:
      return "process.nextTick(() " + callback("note(" + id + ", 0)");
    case Kind::microtask:
      return "queueMicrotask(() " + callback("note(" + id + ", 0)");
    case Kind::cancel:
      return "cancel(" + number + ")";
    case Kind::block:
      return "block(" + number + ")";
    case Kind::await:
      return "note(" + id + ", await " + source_of(op.parts[0], indent) + ")";
    case Kind::resolved:
      return "Promise.resolve(" + id + ")";
    case Kind::rejected:
      return "Promise.reject(" + id + ")";
    case Kind::wrapped:
      return "new Promise((resolve) => " + source_of(op.parts[0], indent, "resolve(" + id + ")") + ")";
    case Kind::async:
      return "(async () " + function("0") + "()";
    case Kind::chain:
      return source_of(op.parts[0], indent) + links("", "");
    case Kind::fan:
      return "{ const shared = " + source_of(op.parts[0], indent) + ";" + links(" shared", ";") + " }";
    case Kind::then:
      return ".then((value) " + function("value");
    case Kind::catch_:
      return ".catch((reason) " + function("reason");
    case Kind::finally:
      return ".finally(() " + function("0");
  }
  return {};
}

}  // namespace

std::string to_javascript(const Program& program) { return lines_of(program, ""); }

}  // namespace loopscope::differential
