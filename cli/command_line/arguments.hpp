// Values as people type them. Each function throws UsageError for one that it cannot take.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "trace/event.hpp"

namespace loopscope::cli {

struct DurationRules {
  std::optional<trace::Duration> default_unit;  ///< of a bare number, which is refused without one
  bool allow_zero = false;
};

/// Takes the likes of "10s", "1.5m", "100 ms", "2H", "1min" and "1m30s".
trace::Duration parse_duration(std::string_view text, const DurationRules& rules = {});

/// Takes the likes of "500MB", "1.5 GiB" and "64m". Units count in 1024s.
std::uint64_t parse_size(std::string_view text);

/// Takes the likes of "80%", "80" and "0.8", and gives a share from 0 to 1.
double parse_share(std::string_view text);

/// Takes the likes of "100", "99 Hz" and "1kHz", and "0" or "off" for none.
std::uint32_t parse_rate(std::string_view text);

pid_t parse_process_id(std::string_view text);
/// One or more, between commas or white space.
std::vector<pid_t> parse_process_ids(std::string text);

/// The index of `text` among `names`, whatever its case.
std::size_t parse_choice(std::string_view text, std::span<const std::string_view> names);

}  // namespace loopscope::cli
