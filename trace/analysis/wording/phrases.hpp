// Parts of sentences that several kinds of finding use.
#pragma once

#include <fmt/core.h>

#include <string>

#include "trace/analysis/wording/figures.hpp"
#include "trace/analysis/wording/wording.hpp"

namespace loopscope::trace {

/// Such as "at least 1.20 s".
std::string length_text(const Finding& finding);
/// Such as "held the loop for 1.20 s in the timers phase".
std::string held_the_loop(const Finding& stall);
/// Such as "thread 42 (indexer)".
std::string gil_holder_text(const std::optional<NamedThread>& holder);
/// As a table shows it.
std::string_view job_kind_text(std::string_view kind);
/// Such as " (6 fs.read, 1 dns.lookup, 2 others)", which adds up to `total`. Empty if no kind is known.
std::string jobs_by_kind(std::vector<JobCount> kinds, std::uint64_t total);

}  // namespace loopscope::trace
