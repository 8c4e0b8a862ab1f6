// What the outputs of a SampleLog need to know besides its samples.
#pragma once

#include <string>
#include <vector>

#include "trace/analysis/profile/sample_log.hpp"
#include "trace/analysis/report.hpp"

namespace loopscope::exporters {

inline constexpr std::string_view no_profile_note =
    "The recording has no profile of all busy time: only stalls and spins were sampled.";

/// The loops that have samples, the one with most sampled time first.
std::vector<trace::ThreadId> sampled_loops(const trace::SampleLog& log);

/// Sentences on what the samples lack.
std::vector<std::string> sampling_notes(const trace::Report& report, const trace::SampleLog& log);

}  // namespace loopscope::exporters
