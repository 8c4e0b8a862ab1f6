// The parts of the text report.
#pragma once

#include <string>
#include <vector>

#include "exporters/text/page.hpp"
#include "trace/analysis/faults.hpp"
#include "trace/inspection.hpp"

namespace loopscope::exporters {

using Ranking = std::vector<trace::Fault>;

void write_verdict(Page& page, const trace::Report& report, const Ranking& faults);
void write_fault(Page& page, const trace::Fault& fault, const trace::Report& report);
/// Counts findings that are not held against the program, and names the worst.
void write_set_aside(Page& page, std::string_view label, const std::vector<trace::Finding>& findings,
                     std::uint64_t dropped);
void write_caveats(Page& page, const trace::Report& report);
/// For each that has a culprit, the frame of the user's own that is nearest to it.
trace::Stack culprits_of(const std::vector<trace::Finding>& findings);
/// Says how to get real names and lines, if any of these frames of the user's own is in minified code.
void write_source_map_hint(Page& page, const trace::Stack& frames);
void write_loops(Page& page, const trace::Report& report, const Ranking& faults);
/// Writes nothing for a loop that has too few samples.
void write_profile(Page& page, const trace::LoopReport& loop);
/// Up to `rows` functions, the user's first, under up to two headings.
void write_functions(Page& page, const trace::ProfileReport& profile, std::size_t rows, std::size_t columns);
void write_pools(Page& page, const trace::Report& report);

/// Loops with the most pressing stalls, then those that were busy for longest.
std::vector<const trace::LoopReport*> loops_by_interest(const trace::Report& report, const Ranking& faults);
/// Leaves out pools that were never used.
std::vector<const trace::PoolReport*> pools_by_interest(const trace::Report& report);

/// The kinds of work that took most time come first.
std::vector<std::pair<std::string_view, trace::WorkReport>> kinds_by_interest(const trace::PoolReport& pool);
/// The loop's distributions other than phases, by name. Empty ones are left out.
std::vector<std::pair<std::string_view, trace::Distribution>> latencies_of(const trace::LoopReport& loop);

/// Such as "1.35 s, 77% busy, 3 iterations".
std::string load_of(const trace::LoopReport& loop);
/// Such as "up to 4 of 4 threads busy, never saturated".
std::string load_of(const trace::PoolReport& pool);
/// "≥" for the counts and the peaks of one that was timed for only a part of the run, or else nothing.
std::string lower_bound_mark(trace::Duration timed, trace::Duration whole);
/// The sentence that explains that mark, or else nothing.
std::string lower_bound_note(trace::Duration timed, trace::Duration whole);

/// A frame a line, the innermost first. Past `most`, runs of the runtime's own frames are left out.
void write_stack(Page& page, const trace::Stack& stack, std::size_t most);
/// Writes nothing if there are none.
void write_tasks(Page& page, const std::vector<trace::Task>& tasks);
/// Such as "long callback in timers, pid 41".
std::string one_line(const trace::Finding& finding);
/// Such as "long callback in timers, pid 41, 3 times, 1.2 s in all; rebuild at index.js:7".
std::string brief_text(const trace::Fault& fault);
/// That, with the time of day of the worst.
void write_brief(Page& page, const trace::Fault& fault);
/// Such as "STALLED".
std::string_view label_of(const trace::Finding& finding);
/// Such as "~120 ms" or "at least 1.20 s".
std::string length_of(const trace::Finding& finding);
/// The end of a brief text, from the semicolon. Empty without a culprit.
std::string blame_clause(const trace::Finding& finding);
/// Such as "; for GET /users/:id". Empty without a request.
std::string request_clause(const trace::Finding& finding);
/// Such as "parse at index.js:36 (secure-json-parse)", with `line` in place of its first if that is not 0. A
/// long name is cut to make it fit. It is not yet printable.
std::string function_text(const trace::Frame& function, std::uint32_t line = 0,
                          std::size_t columns = 2 * Page::columns);
/// Such as "92% native code, 8% garbage collection".
std::string activities_text(const trace::ProfileReport& profile, std::string_view runtime);
/// Such as "61% your code, 12% fastify". It is not yet printable.
std::string packages_text(const trace::ProfileReport& profile);
/// The heaviest routes and paths, and then rows for the other requests and for none, which make up the whole.
/// Empty if no request is known. The names are not yet printable.
std::vector<std::pair<trace::Duration, std::string>> request_rows(const trace::ProfileReport& profile,
                                                                  std::size_t most);
/// Fewer say nothing about shares.
inline constexpr std::uint64_t fewest_profile_samples = 20;
bool is_worth_showing(const std::optional<trace::ProfileReport>& profile);
/// A share from 0 to 1, in up to this many columns.
std::string bar(double share, long columns);

/// Such as 'main loop of pid 41' or 'worker loop 43 "resize" of pid 41'.
std::string loop_title(trace::ThreadId thread, std::string_view name, std::string_view thread_name);
std::string loop_title(trace::ThreadId thread, const trace::Report& report);
/// With its caller, if it has one.
std::string culprit_text(const trace::Culprit& culprit, std::string (*text_of)(const trace::Frame&));

}  // namespace loopscope::exporters
