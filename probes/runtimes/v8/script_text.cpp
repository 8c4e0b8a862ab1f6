#include "probes/runtimes/v8/script_text.hpp"

#include <algorithm>
#include <charconv>
#include <codecvt>
#include <cstring>
#include <locale>
#include <sstream>

namespace loopscope::probes::v8 {
namespace {

/// No string of V8's is longer.
constexpr std::size_t max_source_length = std::size_t{1} << 29;
constexpr std::size_t max_lines = std::size_t{16} << 20;
constexpr std::size_t piece_length = std::size_t{1} << 18;
constexpr std::string_view blanks = " \t\r\n\v\f";

std::string to_utf8(std::u16string text) {
  const auto is_half = [&](std::size_t at, char16_t half) {
    return at < text.size() && (text[at] & 0xfc00) == half;
  };
  constexpr char16_t first_half = 0xd800, second_half = 0xdc00;
  // Half of a surrogate pair has no UTF-8, and would fail the whole conversion.
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_half(at, first_half) && is_half(at + 1, second_half)) {
      ++at;
    } else if (is_half(at, first_half) || is_half(at, second_half)) {
      text[at] = u'\ufffd';
    }
  }
  return std::wstring_convert<std::codecvt_utf8_utf16<char16_t>, char16_t>().to_bytes(text);
}

bool ends_line(char16_t letter) {
  return letter == u'\n' || letter == u'\r' || letter == u'\u2028' || letter == u'\u2029';
}

/// Finds the comment as ECMA-426 has it: the last in the script, with no code after it.
class MapCommentReader {
 public:
  MapCommentReader(const Heap& heap, Value source, const std::vector<std::uint32_t>& line_starts)
      : heap_(heap), source_(source), length_(heap.string_length(source)), line_starts_(line_starts) {}

  std::optional<MapComment> read() const {
    const auto key = find_key();
    if (!key) return std::nullopt;
    const auto next_line = std::ranges::upper_bound(line_starts_, *key);
    const std::size_t line_end = next_line == line_starts_.end() ? length_ : *next_line;
    std::string before = text(std::max<std::size_t>(next_line[-1], *key - std::min(*key, page_size)), *key);
    before.erase(before.find_last_not_of(blanks) + 1);
    const bool is_block = before.ends_with("/*#") || before.ends_with("/*@");
    if ((!is_block && !before.ends_with("//#") && !before.ends_with("//@")) || has_code_from(line_end))
      return std::nullopt;
    const std::size_t url = *key + map_comment_key.size();
    // Base64 takes four characters for three bytes.
    if (line_end - url > max_map_size / 3 * 4 + page_size) return MapComment{.is_too_long = true};
    MapComment comment{text(url, line_end)};
    if (is_block) comment.url.erase(std::min(comment.url.rfind("*/"), comment.url.size()));
    comment.url.erase(comment.url.find_last_not_of(blanks) + 1);
    const bool is_inline = comment.url.starts_with("data:");
    const bool starts_line = before.size() - before.find_first_not_of(blanks) == std::strlen("//#");
    // Otherwise it may be part of a string.
    if (comment.url.empty() ||
        (!(is_inline && starts_line) && std::ranges::any_of(comment.url, [](char letter) {
          return letter == '"' || letter == '\'' || letter == '`';
        })))
      return std::nullopt;
    if (!is_inline) std::erase_if(comment.code = text(0, *key), [](char byte) { return isascii(byte) == 0; });
    return comment;
  }

 private:
  std::u16string part(std::size_t from, std::size_t end) const {
    return heap_.substring(source_, from, end - from).value_or(u"");
  }

  std::string text(std::size_t from, std::size_t end) const {
    std::string bytes;
    bytes.reserve(end - from);
    for (; from < end; from += piece_length) bytes += to_utf8(part(from, std::min(from + piece_length, end)));
    return bytes;
  }

  std::optional<std::size_t> find_key() const {
    constexpr std::size_t last_lines = 32;
    const std::u16string key(map_comment_key.begin(), map_comment_key.end());
    const std::size_t first = line_starts_[line_starts_.size() - std::min(line_starts_.size(), last_lines)];
    for (std::size_t end = length_, from = end; end > first; end = from) {
      from = std::max(first, end - std::min(end, piece_length));
      const std::size_t found = part(from, std::min(end + key.size(), length_)).rfind(key);
      if (found != std::u16string::npos) return from + found;
    }
    return std::nullopt;
  }

  /// Other comments do not count, nor the end of a function in which a loader has wrapped the script.
  bool has_code_from(std::size_t from) const {
    if (length_ - from > page_size) return true;
    std::istringstream lines(text(from, length_));
    for (std::string line; std::getline(lines, line);) {
      const std::size_t first = line.find_first_not_of(" \t\r});");
      if (first != std::string::npos && line.compare(first, 2, "//") != 0 &&
          line.compare(first, 2, "/*") != 0)
        return true;
    }
    return false;
  }

  const Heap& heap_;
  Value source_;
  std::size_t length_;
  const std::vector<std::uint32_t>& line_starts_;
};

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
  ScriptText text{.line_starts = {0}, .length = static_cast<std::uint32_t>(length)};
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
  text.map_comment = MapCommentReader(heap, source, text.line_starts).read();
  return text;
}

}  // namespace loopscope::probes::v8
