// Figures as a person reads them. Sentences and tables share these, so that one figure has one spelling.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "trace/event.hpp"

namespace loopscope::trace {

/// Three digits and a unit, such as "1.25 ms"; from a minute on, two units, such as "2m05s".
std::string duration_text(Duration duration);

/// "12,345"; from a million on, "1.23M".
std::string count_text(std::uint64_t count);

/// Such as "1 job", "2 jobs" or "2.50 million jobs".
std::string counted(std::uint64_t count, std::string_view noun);

/// A share from 0 to 1. Only nothing is "0%", and only everything is "100%".
std::string share_text(double share);
/// The same, with "~" before an estimate, unless "<" or ">" already says that it is not exact.
std::string marked_share_text(double share, bool is_estimate);

}  // namespace loopscope::trace
