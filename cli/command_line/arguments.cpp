#include "cli/command_line/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <sstream>
#include <string>

#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

using namespace std::chrono_literals;
using trace::Duration;

constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view digits = "0123456789.";
constexpr std::string_view unit_end = "0123456789. \t\r\n";
/// Far enough below the limit of Duration that adding a clock reading cannot overflow.
constexpr std::chrono::years longest{100};

std::string normalised(std::string_view text) {
  std::string result(text);
  result.erase(result.find_last_not_of(blanks) + 1);
  result.erase(0, result.find_first_not_of(blanks));
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::optional<Duration> unit_named(std::string_view name) {
  // Both the micro sign and the Greek letter mu get typed.
  static const std::map<std::string_view, Duration> units{
      {"ns", 1ns},   {"us", 1us},    {"\u00b5s", 1us},     {"\u03bcs", 1us},      {"usec", 1us},
      {"ms", 1ms},   {"msec", 1ms},  {"millisecond", 1ms}, {"milliseconds", 1ms}, {"s", 1s},
      {"sec", 1s},   {"secs", 1s},   {"second", 1s},       {"seconds", 1s},       {"m", 1min},
      {"min", 1min}, {"mins", 1min}, {"minute", 1min},     {"minutes", 1min},     {"h", 1h},
      {"hr", 1h},    {"hrs", 1h},    {"hour", 1h},         {"hours", 1h},         {"d", 24h},
      {"day", 24h},  {"days", 24h}};
  const auto found = units.find(name);
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

/// Removes and returns the first `length` characters, and drops the blanks after them.
std::string_view take(std::string_view& text, std::size_t length) {
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(std::min(text.find_first_not_of(blanks, word.size()), text.size()));
  return word;
}

std::optional<double> number_in(std::string_view word) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return error == std::errc{} && end == word.end() ? std::optional(value) : std::nullopt;
}

/// Sums terms of a number and a unit each. Units must shrink, so that a slip like "1s5s" is no duration.
std::optional<double> nanoseconds_in(std::string_view text) {
  std::optional<double> total;
  Duration previous = Duration::max();
  while (!text.empty()) {
    const auto number = number_in(take(text, text.find_first_not_of(digits)));
    const auto unit = unit_named(take(text, text.find_first_of(unit_end)));
    if (!number || !unit || *unit >= previous) return std::nullopt;
    total = total.value_or(0) + *number * static_cast<double>(unit->count());
    previous = *unit;
  }
  return total;
}

std::optional<double> nanoseconds_in_bare(std::string_view text, const DurationRules& rules) {
  const auto number = number_in(text);
  if (!number || *number == 0) return number;
  if (!rules.default_unit) {
    throw UsageError(fmt::format("'{0}' has no unit. Add us, ms, s, m or h, as in {0}ms or {0}s.", text));
  }
  return *number * static_cast<double>(rules.default_unit->count());
}

}  // namespace

Duration parse_duration(std::string_view text, const DurationRules& rules) {
  const std::string clean = normalised(text);
  if (clean.starts_with('-')) {
    throw UsageError(fmt::format("'{}' is negative. Give a length of time, such as 100ms or 10s.", text));
  }
  const bool bare = clean.find_first_not_of(digits) == std::string::npos;
  const auto total = bare ? nanoseconds_in_bare(clean, rules) : nanoseconds_in(clean);
  if (!total) {
    throw UsageError(fmt::format(
        "'{}' is not a duration. Give a number and a unit (us, ms, s, m or h), such as 100ms or 1m30s.",
        text));
  }
  if (*total > static_cast<double>(Duration(longest).count())) {
    throw UsageError(fmt::format("'{}' is too long. Give {} years at most.", text, longest.count()));
  }
  const Duration result{std::llround(*total)};
  if (result == Duration::zero() && !rules.allow_zero) {
    throw UsageError(fmt::format("'{}' is no time at all. Give more than zero, such as 100ms or 10s.", text));
  }
  return result;
}

std::uint64_t parse_size(std::string_view text) {
  constexpr std::string_view prefixes = "kmgt";
  constexpr double largest = 0x1p60;
  const std::string clean = normalised(text);
  std::string_view unit = clean;
  const auto number = number_in(take(unit, unit.find_first_not_of(digits)));
  const std::size_t power = unit.empty() ? std::string_view::npos : prefixes.find(unit.front());
  const bool has_unit = power != std::string_view::npos && (unit.size() == 1 || unit.substr(1) == "b" ||
                                                            unit.substr(1) == "i" || unit.substr(1) == "ib");
  if (!number || !has_unit || *number <= 0)
    throw UsageError(
        fmt::format("'{}' is not a size. Give a number and a unit (KB, MB, GB or TB), such as 500MB.", text));
  return static_cast<std::uint64_t>(
      std::min(std::ldexp(*number, static_cast<int>(10 * (power + 1))), largest));
}

double parse_share(std::string_view text) {
  const std::string clean = normalised(text);
  std::string_view unit = clean;
  const auto number = number_in(take(unit, unit.find_first_not_of(digits)));
  if (!number || (!unit.empty() && unit != "%") || *number > 100)
    throw UsageError(
        fmt::format("'{}' is not a share of the time. Give a percentage up to 100, such as 80%.", text));
  if (unit.empty() && *number == 1) throw UsageError("'1' could mean 1% or 100%. Give one of those.");
  return unit.empty() && *number < 1 ? *number : *number / 100;
}

std::uint32_t parse_rate(std::string_view text) {
  // Each sample costs the loop some tens of microseconds.
  constexpr double fastest = 1000;
  const std::string clean = normalised(text);
  if (clean == "off") return 0;
  std::string_view unit = clean;
  const auto number = number_in(take(unit, unit.find_first_not_of(digits)));
  const double rate = number.value_or(0) * (unit == "k" || unit == "khz" ? 1000 : 1);
  const bool has_unit = unit.empty() || unit == "hz" || unit == "/s" || unit == "k" || unit == "khz";
  if (!number || !has_unit || rate > fastest || (rate > 0 && rate < 1)) {
    throw UsageError(fmt::format(
        "'{}' is not a rate. Give from 1 to {} samples a second, or 0 for no profile.", text, fastest));
  }
  return static_cast<std::uint32_t>(std::lround(rate));
}

pid_t parse_process_id(std::string_view text) {
  const std::string clean = normalised(text);
  pid_t pid = 0;
  if (std::from_chars(clean.data(), clean.data() + clean.size(), pid).ptr != clean.data() + clean.size() ||
      pid <= 0) {
    throw UsageError(
        fmt::format("'{}' is not one process id. Give a number, as this lists them: loopscope ps", text));
  }
  return pid;
}

std::vector<pid_t> parse_process_ids(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream words(text);
  std::vector<pid_t> ids;
  for (std::string word; words >> word;) ids.push_back(parse_process_id(word));
  if (ids.empty()) throw UsageError("no process id was given. This lists them: loopscope ps");
  return ids;
}

std::size_t parse_choice(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, normalised(text));
  if (found == names.end()) {
    throw UsageError(fmt::format("'{}' is not a choice. Use one of: {}.", text, fmt::join(names, ", ")));
  }
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace loopscope::cli
