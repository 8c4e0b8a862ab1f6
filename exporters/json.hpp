#pragma once

#include <string>
#include <string_view>

#include "trace/analysis/analysis.hpp"
#include "trace/inspection.hpp"

namespace loopscope::exporters {

/// The JSON report, as docs/outputs.md describes it, with a final newline.
std::string json_report(const trace::Report& report);

/// One line that tells of a finding. `recording` may be empty.
std::string json_finding_line(trace::Analysis::Moment moment, const trace::Finding& finding,
                              const std::string& recording);

std::string json_inspection(const trace::Inspection& inspection);

/// Any bytes as a quoted JSON string. Invalid UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

/// Any bytes as a reader of json_string would get them.
std::string valid_utf8(std::string_view text);

}  // namespace loopscope::exporters
