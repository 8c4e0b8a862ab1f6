#include "probes/runtimes/v8/script_text.hpp"

#include <algorithm>
#include <charconv>
#include <codecvt>
#include <locale>

namespace loopscope::probes::v8 {
namespace {

constexpr std::size_t max_source_length = std::size_t{64} << 20;
constexpr std::size_t max_lines = std::size_t{2} << 20;
constexpr std::size_t piece_length = std::size_t{1} << 18;
constexpr std::u16string_view map_comment = u"//# sourceMappingURL=";

std::string to_utf8(const std::u16string& text) {
  // Half of a surrogate pair has no UTF-8.
  return std::wstring_convert<std::codecvt_utf8_utf16<char16_t>, char16_t>("\ufffd").to_bytes(text);
}

bool ends_line(char16_t letter) {
  return letter == u'\n' || letter == u'\r' || letter == u'\u2028' || letter == u'\u2029';
}

/// The comment counts only on one of the script's last lines, and alone or after the code.
std::string source_map_url(const Heap& heap, Value source, const std::vector<std::uint32_t>& line_starts) {
  constexpr std::size_t last_lines = 4;
  std::size_t end = heap.string_length(source);
  for (std::size_t line = line_starts.size(); line-- > 0 && line_starts.size() - line <= last_lines;
       end = line_starts[line]) {
    const std::size_t start = line_starts[line];
    const bool is_comment = heap.substring(source, start, map_comment.size()) == map_comment;
    const std::size_t from = is_comment ? start : std::max(start, end - std::min(end, page_size));
    std::string text;
    for (std::size_t at = from; at < end; at += piece_length) {
      text += to_utf8(heap.substring(source, at, std::min(piece_length, end - at)).value_or(u""));
    }
    const std::size_t found = text.rfind(std::string(map_comment.begin(), map_comment.end()));
    if (found == std::string::npos) continue;
    text.erase(0, found + map_comment.size());
    text.erase(text.find_last_not_of(" \t\r\n") + 1);
    if (text.starts_with("data:") || text.find_first_of("\"'`") == std::string::npos) return text;
  }
  return {};
}

int wrapper_parameters_end(std::u16string_view start) {
  const std::u16string_view head = start.substr(0, start.find_first_of(u")\n"));
  const std::size_t list = head.rfind(u'(');
  const bool takes_exports = list != head.npos && head.find(u"exports", list) != head.npos;
  return takes_exports ? static_cast<int>(head.size()) : 0;
}

}  // namespace

std::string text_of(const Heap& heap, Value string, std::size_t limit) {
  return to_utf8(heap.substring(string, 0, std::min(heap.string_length(string), limit)).value_or(u""));
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const std::string_view digits = text.substr(1, 2);
    std::uint8_t byte = 0;
    const bool is_escape = text.front() == '%' && digits.size() == 2 &&
                           std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    decoded += is_escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

std::string path_of_script(const std::string& name) {
  constexpr std::string_view scheme = "file://";
  if (!name.starts_with(scheme)) return name;
  return percent_decoded(name.substr(0, name.find_first_of("?#")).substr(scheme.size()));
}

std::optional<ScriptText> read_script_text(const Heap& heap, Value source) {
  const std::size_t length = heap.string_length(source);
  if (length == 0 || length > max_source_length) return ScriptText{};
  ScriptText text{{0}};
  char16_t previous = 0;
  for (std::size_t from = 0; from < length; from += piece_length) {
    const auto piece = heap.substring(source, from, std::min(piece_length, length - from));
    if (!piece) return std::nullopt;
    if (text.line_starts.size() > max_lines) return ScriptText{};
    if (from == 0) text.wrapper_parameters_end = wrapper_parameters_end(*piece);
    auto next = static_cast<std::uint32_t>(from);
    for (const char16_t letter : *piece) {
      ++next;
      if (previous == u'\r' && letter == u'\n') text.line_starts.pop_back();
      if (ends_line(letter)) text.line_starts.push_back(next);
      previous = letter;
    }
  }
  text.source_map_url = source_map_url(heap, source, text.line_starts);
  return text;
}

}  // namespace loopscope::probes::v8
