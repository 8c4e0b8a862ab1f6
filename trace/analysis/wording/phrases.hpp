// Parts of sentences that several kinds of finding use.
#pragma once

#include <fmt/core.h>

#include <string>

#include "trace/analysis/wording/wording.hpp"

namespace loopscope::trace {

/// Such as "1.20 s" or "35 ms".
std::string spoken(Duration duration);
/// Such as "1 tick" or "2.5 million ticks".
std::string counted(std::uint64_t count, std::string_view noun);
/// Such as "held the loop for 1.20 s in the timers phase".
std::string held_the_loop(const Finding& stall);
/// Such as "thread 42 (indexer)".
std::string gil_holder_text(const std::optional<NamedThread>& holder);
/// Such as "had run in 9 of 10 samples".
std::string had_run_in(std::uint64_t samples, const StallEvidence& evidence);

}  // namespace loopscope::trace
