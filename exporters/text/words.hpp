// Figures and names as a person reads them on a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/event.hpp"

namespace loopscope::exporters {

/// Any bytes as one harmless line: controls, invisible characters and invalid UTF-8 become escapes like \x1b.
std::string printable(std::string_view text);

/// The terminal columns that printable text takes.
std::size_t columns_of(std::string_view text);

/// printable(text), cut to `columns` with an ellipsis.
std::string shortened(std::string_view text, std::size_t columns);
/// For the label of a metric or of a profile's sample.
inline std::string label_text(std::string_view text) { return shortened(text, 80); }
/// Routes that differ only toward their ends must stay apart.
inline std::string route_label_text(std::string_view route) { return shortened(route, 200); }

/// printable(text) in lines of `columns` at most, broken between words where possible.
std::vector<std::string> wrapped(std::string_view text, std::size_t columns);

/// Three digits and a unit, such as "1.25 ms"; from a minute on, two units, such as "2m05s".
std::string duration_text(trace::Duration duration);

/// "12,345"; from a million on, "1.23M".
std::string count_text(std::uint64_t count);

/// "1 job" or "2 jobs".
std::string counted(std::uint64_t count, std::string_view noun);

/// Such as "drainJobs at /srv/app/jobs.js:5". It is not yet printable.
std::string frame_text(const trace::Frame& frame);
/// The same, with the file's name alone.
std::string short_frame_text(const trace::Frame& frame);

/// Such as "GET /users/:id", or with the path where there is no route. It is not yet printable.
std::string endpoint_text(const trace::Request& request);
/// Such as "GET /users/7, route /users/:id, trace 4bf9...". Likewise.
std::string request_text(const trace::Request& request);

/// A share from 0 to 1. Only nothing is "0%", and only everything is "100%".
std::string share_text(double share);

/// Named parts of a time, the largest first and without the smallest, such as "92% native code, 8% asleep".
std::string shares_text(std::vector<std::pair<trace::Duration, std::string_view>> parts,
                        trace::Duration whole);

}  // namespace loopscope::exporters
