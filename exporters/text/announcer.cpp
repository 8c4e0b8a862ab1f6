#include "exporters/text/announcer.hpp"

#include <fmt/core.h>

#include <utility>

#include "exporters/text/sections.hpp"

namespace loopscope::exporters {
namespace {

using namespace std::chrono_literals;
using namespace trace;

/// However long the repeats before it were, one that lasts this long may be the one that never ends.
constexpr Duration longest_silence = 2s;
constexpr Duration review_interval = 250ms;
constexpr Duration longest_pause = 1min;
constexpr std::size_t most_faults = 1000;

bool stands_out(const Finding& finding, Duration longest_before) {
  return finding.length() >= 2 * longest_before;
}

std::string_view live_label(const Finding& finding) {
  const std::string_view label = label_of(finding);
  return label == "STUCK" && !is_hung(finding) ? "STALLED" : label;
}

}  // namespace

void Announcer::on_finding(Analysis::Moment moment, const Finding& finding) {
  now_ = std::max(now_, finding.start + finding.duration);
  if (finding.unix_start) began_at_ = *finding.unix_start - finding.start;
  if (faults_.size() == most_faults) {
    finish();
    faults_.clear();
  }
  const auto [fault, is_new] = faults_.try_emplace(identity_of(finding));
  if (moment == Analysis::Moment::ended) return on_end(finding, fault->second);
  Told& told = open_[finding.id];
  if (!is_new && told == Told::nothing) return;
  told = finding.length() < hung_after ? Told::its_start : Told::that_it_lasts;
  tell(live_label(finding), Tone::bad, finding, length_of(finding) + " so far");
}

void Announcer::on_end(const Finding& finding, History& history) {
  const auto open = open_.extract(finding.id);
  const bool was_told = open && open.mapped() != Told::nothing;
  if (!finding.death.empty()) {
    tell(label_of(finding), Tone::bad, finding, length_of(finding));
  } else if (!was_told && !is_hung(finding) && !stands_out(finding, history.longest)) {
    if (history.repeats++ == 0) history.due = now_ + history.pause;
    if (!history.worst_repeat || finding.length() > history.worst_repeat->length())
      history.worst_repeat = finding;
  } else if (finding.ongoing) {
    tell(live_label(finding), Tone::bad, finding, length_of(finding) + ", and still going on");
  } else {
    tell("ended", Tone::warning, finding, length_of(finding));
  }
  history.longest = std::max(history.longest, finding.length());
}

void Announcer::review(Time now, const Analysis& analysis) {
  now_ = std::max(now_, now);
  if (now < next_review_) return;
  next_review_ = now + review_interval;
  for (auto& [identity, history] : faults_) {
    if (now >= history.due) tell_of_repeats(history);
  }
  if (std::ranges::all_of(open_, [](const auto& entry) { return entry.second == Told::that_it_lasts; }))
    return;
  for (const Finding& finding : analysis.status().ongoing) tell_of_lasting(finding);
}

void Announcer::tell_of_lasting(const Finding& finding) {
  const auto open = open_.find(finding.id);
  if (open == open_.end() || open->second == Told::that_it_lasts || finding.length() < hung_after) return;
  const auto fault = faults_.find(identity_of(finding));
  if (fault != faults_.end() && !stands_out(finding, fault->second.longest) &&
      finding.length() < longest_silence)
    return;
  // Only a stall gets a graver word with time.
  if (open->second == Told::nothing || is_stall(finding.kind))
    tell(label_of(finding), Tone::bad, finding, length_of(finding) + " so far");
  open->second = Told::that_it_lasts;
}

void Announcer::finish() {
  for (auto& [identity, history] : faults_) tell_of_repeats(history);
}

void Announcer::tell_of_repeats(History& history) {
  const std::optional<Finding> worst = std::exchange(history.worst_repeat, std::nullopt);
  if (!worst) return;
  const std::uint64_t repeats = std::exchange(history.repeats, 0);
  tell("again", Tone::warning, *worst,
       fmt::format("{}, {} {}", counted(repeats, "more time"), repeats == 1 ? "for" : "the longest for",
                   length_of(*worst)));
  history.pause = std::min(2 * history.pause, longest_pause);
}

void Announcer::tell(std::string_view label, Tone tone, const Finding& finding, const std::string& extent) {
  print_(fmt::format("{} {} {}: {}{}{}\n", stamp_text(began_at_, now_),
                     style_.paint(tone, fmt::format("{:<7}", label)), one_line(finding), extent,
                     blame_clause(finding), request_clause(finding)));
}

}  // namespace loopscope::exporters
