#include "trace/analysis/wording/figures.hpp"

#include <fmt/format.h>

namespace loopscope::trace {
namespace {

/// The least that rounds to four digits.
constexpr double next_unit = 999.5;

std::string three_digits(double value) {
  const int decimals = value < next_unit / 100 ? 2 : value < next_unit / 10 ? 1 : 0;
  return fmt::format("{:.{}f}", value, decimals);
}

}  // namespace

std::string duration_text(Duration duration) {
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
  std::string number = count_text(count);
  if (number.ends_with('M')) number.replace(number.size() - 1, 1, " million");
  return fmt::format("{} {}{}", number, noun, count == 1 ? "" : "s");
}

std::string share_text(double share) {
  if (share > 0 && share < 0.01) return "<1%";
  if (share > 0.99 && share < 1) return ">99%";
  return fmt::format("{:.0f}%", share * 100);
}

std::string marked_share_text(double share, bool is_estimate) {
  const std::string text = share_text(share);
  return is_estimate && !text.starts_with('<') && !text.starts_with('>') ? "~" + text : text;
}

}  // namespace loopscope::trace
