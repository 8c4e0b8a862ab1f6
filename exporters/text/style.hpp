#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace loopscope::exporters {

enum class Tone : std::uint8_t { bad, warning, good, strong, faint };

struct Style {
  /// By Tone.
  static constexpr std::array<std::string_view, 5> escapes{"\x1b[1;31m", "\x1b[33m", "\x1b[1;32m", "\x1b[1m",
                                                           "\x1b[2m"};

  bool colour = false;

  std::string paint(Tone tone, std::string_view text) const {
    if (!colour) return std::string(text);
    return std::string(escapes.at(static_cast<std::size_t>(tone))).append(text).append("\x1b[0m");
  }
};

}  // namespace loopscope::exporters
