#pragma once

#include <fmt/core.h>

#include <cstdint>

#include "cli/output/terminal.hpp"

namespace loopscope::cli {

inline constexpr std::uint64_t megabyte = 1'000'000;
/// A browser gives a tab about 2 GB, and a loaded trace takes several times the size of its JSON.
inline constexpr std::uint64_t largest_chrome_trace = 256 * megabyte;

/// `comes_to` is such as "will be about".
inline void warn_of_chrome_size(std::string_view comes_to, std::uint64_t bytes) {
  print_error(
      fmt::format("warning: the Chrome trace {} {} MB of JSON, and a browser may fail to open more than {} "
                  "MB. Export the "
                  "recording with --format perfetto or --format html, or a part of it with --from and --to.",
                  comes_to, bytes / megabyte, largest_chrome_trace / megabyte));
}

}  // namespace loopscope::cli
