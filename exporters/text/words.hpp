// Figures and names as a person reads them on a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/analysis/wording/figures.hpp"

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

/// A thread's name in quotes, after a space. Empty if it has none.
std::string quoted_name(std::string_view name);

/// printable(text) in lines of `columns`, broken between words. A path, and a figure with its unit, stay
/// whole so that they can be copied, up to `widest`: a terminal folds a longer line itself, and still sees
/// one path.
std::vector<std::string> wrapped(std::string_view text, std::size_t columns,
                                 std::size_t widest = std::string::npos);

using trace::count_text;
using trace::counted;
using trace::duration_text;
using trace::marked_share_text;
using trace::share_text;

/// The local time of day, such as "02:14:07.312".
std::string clock_text(trace::Duration unix_time);
/// Such as "2026-03-01 02:14:07.312 UTC".
std::string date_text(trace::Duration unix_time);
/// What a live line starts with: the time of day, or else the time since the recording began.
std::string stamp_text(trace::Duration began_at, trace::Time time);

/// Such as "drainJobs at /srv/app/jobs.js:5". It is not yet printable.
std::string frame_text(const trace::Frame& frame);
/// The same with as little of the path as tells the file: "parse at index.js:36 (secure-json-parse)".
std::string short_frame_text(const trace::Frame& frame);

/// That without the function.
std::string short_place_text(const trace::Frame& frame);

/// Such as "GET /users/:id", or with the path where there is no route. It is not yet printable.
std::string endpoint_text(const trace::Request& request);
/// Such as "GET /users/7, route /users/:id, trace 4bf9...". Likewise.
std::string request_text(const trace::Request& request);

/// Named parts of a time, the largest first and without the smallest, such as "92% native code, 8% asleep".
std::string shares_text(std::vector<std::pair<trace::Duration, std::string_view>> parts,
                        trace::Duration whole);

}  // namespace loopscope::exporters
