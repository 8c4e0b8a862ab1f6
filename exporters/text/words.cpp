#include "exporters/text/words.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <utility>

#include "trace/analysis/profile/busy_profile.hpp"
#include "trace/runtimes/vocabulary.hpp"
#include "trace/stack.hpp"

namespace loopscope::exporters {
namespace {

/// The length in bytes of the longest start of printable text that fits `columns`.
std::size_t bytes_that_fit(std::string_view text, std::size_t columns) {
  const auto continues = [](char byte) { return (byte & 0xc0) == 0x80; };
  // No character takes more columns than bytes, so this much fits without being measured.
  std::size_t fits = std::min(columns, text.size());
  while (fits > 0 && fits < text.size() && continues(text[fits])) --fits;
  for (std::size_t end = fits + 1; end <= text.size(); ++end) {
    if (end < text.size() && continues(text[end])) continue;
    if (columns_of(text.substr(0, end)) > columns) break;
    fits = end;
  }
  return fits;
}

/// The word at or after `from`. Empty at the end.
std::string_view word_from(std::string_view text, std::size_t from) {
  text.remove_prefix(std::min(text.find_first_not_of(' ', from), text.size()));
  return text.substr(0, text.find(' '));
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Such as "jobs.js:5,".
bool ends_in_line_number(std::string_view word) {
  const std::size_t colon = word.rfind(':');
  return colon != word.npos && colon + 1 < word.size() && is_digit(word[colon + 1]);
}

/// Where a line may next be broken: after a word, a figure with its unit, or a path that has spaces in it.
std::size_t end_of_phrase(std::string_view text, std::size_t from) {
  constexpr std::array<std::string_view, 5> units{"ns", "µs", "ms", "s", "MB"};
  const auto end_of = [&](std::string_view word) {
    return static_cast<std::size_t>(word.end() - text.begin());
  };
  const std::string_view first = word_from(text, from);
  std::string_view next = word_from(text, end_of(first));
  if (next.empty()) return end_of(first);
  if (is_digit(first.back()) && std::ranges::count(units, next.substr(0, next.find_first_of(",.;:)"))) != 0)
    return end_of(next);
  if (!first.starts_with('/')) return end_of(first);
  std::size_t end = end_of(first);
  for (std::string_view last = first; !next.empty();
       last = std::exchange(next, word_from(text, end_of(next)))) {
    const bool is_part = ends_in_line_number(next) || next.find('/') != next.npos;
    if (ends_in_line_number(last) || next.starts_with('/') ||
        (!is_part && (last.ends_with(',') || last.ends_with(';'))))
      break;
    if (is_part) end = end_of(next);
  }
  return end;
}

/// Every folder of a project may have a file of such a name.
bool is_named_for_its_folder(std::string_view file) {
  constexpr std::array<std::string_view, 5> stems{"index", "__init__", "route", "page", "layout"};
  return std::ranges::count(stems, file.substr(0, file.find('.'))) != 0;
}

std::string named_place(const trace::Frame& frame, const std::string& place) {
  std::string name = fmt::format("{}{}", frame.async ? "async " : "", name_of(frame));
  // A native function that has no name is called by its file and its offset.
  if (frame.file.empty() || (frame.native && name.starts_with(place + "+0x"))) return name;
  return fmt::format("{} {} {}", name, frame.line == 0 ? "in" : "at", place);
}

std::tm local_time(trace::Duration unix_time) {
  return fmt::localtime(std::chrono::floor<std::chrono::seconds>(unix_time).count());
}

}  // namespace

std::string printable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  // Quotes and backslashes are harmless, so they lose the escape that fmt gave them.
  std::string result;
  for (std::size_t index = 1; index + 1 < quoted.size(); ++index) {
    if (quoted[index] == '\\' && (quoted[index + 1] == '"' || quoted[index + 1] == '\\')) ++index;
    result += quoted[index];
  }
  return result;
}

std::size_t columns_of(std::string_view text) {
  // fmt shows a string's width only by how much it pads it. No character takes more columns than bytes.
  const std::size_t padding = fmt::formatted_size("{:{}}", text, text.size()) - text.size();
  return text.size() - padding;
}

std::string shortened(std::string_view text, std::size_t columns) {
  std::string safe = printable(text);
  if (columns_of(safe) <= columns) return safe;
  return safe.substr(0, bytes_that_fit(safe, columns - 1)) + "…";
}

std::string quoted_name(std::string_view name) {
  constexpr std::size_t longest = 40;
  return name.empty() ? "" : fmt::format(" \"{}\"", shortened(name, longest));
}

std::vector<std::string> wrapped(std::string_view text, std::size_t columns, std::size_t widest) {
  const std::string safe = printable(text);
  std::vector<std::string> lines;
  for (std::string_view rest = safe; !rest.empty();) {
    const std::size_t room = bytes_that_fit(rest, columns);
    std::size_t length = end_of_phrase(rest, 0);
    while (length < rest.size() && end_of_phrase(rest, length) <= room) length = end_of_phrase(rest, length);
    if (length > widest) length = bytes_that_fit(rest.substr(0, length), widest);
    lines.emplace_back(rest.substr(0, length));
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', length), rest.size()));
  }
  return lines;
}

std::string clock_text(trace::Duration unix_time) {
  using namespace std::chrono_literals;
  return fmt::format("{:%T}.{:03}", local_time(unix_time), unix_time % 1s / 1ms);
}

std::string date_text(trace::Duration unix_time) {
  const std::tm time = local_time(unix_time);
  return fmt::format("{:%F} {} {}", time, clock_text(unix_time), time.tm_zone);
}

std::string stamp_text(trace::Duration began_at, trace::Time time) {
  return fmt::format("[{:>7}]",
                     began_at > trace::Duration::zero() ? clock_text(began_at + time) : duration_text(time));
}

std::string frame_text(const trace::Frame& frame) {
  return named_place(frame, frame.line == 0 ? frame.file : place_text(frame));
}

std::string short_place_text(const trace::Frame& frame) {
  trace::Frame shorter = frame;
  std::size_t folder_end = frame.file.rfind('/');
  const std::string_view name = std::string_view(frame.file).substr(folder_end + 1);
  const std::string_view package = package_of(frame);
  const bool names_package = !package.empty() && package != name;
  if (!names_package && is_named_for_its_folder(name) && folder_end != std::string::npos && folder_end > 0)
    folder_end = frame.file.rfind('/', folder_end - 1);
  if (!trace::is_builtin_module(frame.file)) shorter.file.erase(0, folder_end + 1);
  return (frame.line == 0 ? shorter.file : place_text(shorter)) +
         (names_package ? fmt::format(" ({})", package) : "");
}

std::string short_frame_text(const trace::Frame& frame) {
  return named_place(frame, short_place_text(frame));
}

std::string endpoint_text(const trace::Request& request) {
  return request.method + ' ' + (request.route.empty() ? request.path : request.route);
}

std::string request_text(const trace::Request& request) {
  std::string text = request.path.empty() ? endpoint_text(request) : request.method + ' ' + request.path;
  if (!request.path.empty() && !request.route.empty() && request.route != request.path)
    text += ", route " + request.route;
  if (!request.trace_id.empty()) text += ", trace " + request.trace_id;
  if (!request.request_id.empty()) text += ", request id " + request.request_id;
  return text;
}

std::string shares_text(std::vector<std::pair<trace::Duration, std::string_view>> parts,
                        trace::Duration whole) {
  constexpr double least_share = 0.03;
  std::ranges::sort(parts, std::greater{});
  std::vector<std::string> texts;
  for (const auto& [part, name] : parts) {
    const double share = std::chrono::duration<double>(part) / std::max(whole, trace::Duration(1));
    if (share >= least_share) texts.push_back(fmt::format("{} {}", share_text(share), name));
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

}  // namespace loopscope::exporters
