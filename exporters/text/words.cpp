#include "exporters/text/words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::exporters {
namespace {

/// The least that rounds to four digits.
constexpr double next_unit = 999.5;

std::string three_digits(double value) {
  const int decimals = value < next_unit / 100 ? 2 : value < next_unit / 10 ? 1 : 0;
  return fmt::format("{:.{}f}", value, decimals);
}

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

std::vector<std::string> wrapped(std::string_view text, std::size_t columns) {
  const std::string safe = printable(text);
  std::vector<std::string> lines;
  for (std::string_view rest = safe; !rest.empty();) {
    std::size_t length = bytes_that_fit(rest, columns);
    if (const std::size_t space = rest.rfind(' ', length);
        length < rest.size() && space != rest.npos && space > 0) {
      length = space;
    }
    lines.emplace_back(rest.substr(0, length));
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', length), rest.size()));
  }
  return lines;
}

std::string duration_text(trace::Duration duration) {
  using namespace std::chrono_literals;
  if (duration == 0ns) return "0";
  if (duration < 1us) return fmt::format("{} ns", duration.count());
  if (duration < 59950ms) {
    double value = std::chrono::duration<double, std::micro>(duration).count();
    for (const char* unit : {"µs", "ms"}) {
      if (value < next_unit) return fmt::format("{} {}", three_digits(value), unit);
      value /= 1000;
    }
    return three_digits(value) + " s";
  }
  const auto seconds = std::chrono::round<std::chrono::seconds>(duration);
  if (seconds < 1h) return fmt::format("{}m{:02}s", seconds / 1min, seconds % 1min / 1s);
  if (seconds < 48h) return fmt::format("{}h{:02}m", seconds / 1h, seconds % 1h / 1min);
  return fmt::format("{}d{:02}h", seconds / 24h, seconds % 24h / 1h);
}

std::string count_text(std::uint64_t count) {
  if (count < 1000) return fmt::to_string(count);
  if (count < 1'000'000) return fmt::format("{},{:03}", count / 1000, count % 1000);
  double value = static_cast<double>(count) / 1e6;
  for (const char prefix : {'M', 'G', 'T', 'P'}) {
    if (value < next_unit) return three_digits(value) + prefix;
    value /= 1000;
  }
  return three_digits(value) + 'E';
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string frame_text(const trace::Frame& frame) {
  std::string name = fmt::format("{}{}", frame.async ? "async " : "", name_of(frame));
  if (frame.file.empty()) return name;
  if (frame.line == 0) return fmt::format("{} in {}", name, frame.file);
  return fmt::format("{} at {}:{}", name, frame.file, frame.line);
}

std::string short_frame_text(const trace::Frame& frame) {
  trace::Frame shorter = frame;
  std::size_t folder_end = frame.file.rfind('/');
  // Every Python package has a file of this name.
  if (frame.file.ends_with("/__init__.py") && folder_end > 0)
    folder_end = frame.file.rfind('/', folder_end - 1);
  if (!trace::is_builtin_module(frame.file)) shorter.file.erase(0, folder_end + 1);
  return frame_text(shorter);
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

std::string share_text(double share) {
  if (share > 0 && share < 0.01) return "<1%";
  if (share > 0.99 && share < 1) return ">99%";
  return fmt::format("{:.0f}%", share * 100);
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
