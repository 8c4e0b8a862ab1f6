#include "trace/analysis/detectors/finding_log.hpp"

#include <algorithm>
#include <utility>

namespace loopscope::trace {

std::uint64_t FindingLog::begin(Finding finding) {
  finding.id = ++last_id_;
  finding.ongoing = true;
  if (listener_) listener_(Analysis::Moment::began, finding);
  return finding.id;
}

void FindingLog::revise(const Finding& finding) const {
  if (listener_) listener_(Analysis::Moment::revised, finding);
}

void FindingLog::end(Finding finding) {
  if (listener_) listener_(Analysis::Moment::ended, finding);
  if (!keeps_past || !window_.meets(finding.start, finding.duration)) return;
  const auto longer = [](const Finding& a, const Finding& b) { return a.duration > b.duration; };
  if (finding.profile) profile_bytes_ += finding.profile->bytes();
  kept_.push_back(std::move(finding));
  std::push_heap(kept_.begin(), kept_.end(), longer);
  while (profile_bytes_ > max_profile_bytes) {
    drop_profile(*std::ranges::min_element(
        kept_, {}, [](const Finding& each) { return std::pair(!each.profile, each.duration); }));
  }
  if (kept_.size() <= capacity) return;
  std::pop_heap(kept_.begin(), kept_.end(), longer);
  drop_profile(kept_.back());
  kept_.pop_back();
  ++dropped_;
}

void FindingLog::drop_profile(Finding& finding) {
  if (const auto profile = std::exchange(finding.profile, nullptr)) profile_bytes_ -= profile->bytes();
}

void FindingLog::add_to(Report& report) const {
  std::uint64_t spare_id = last_id_;
  for (Finding& unfinished : report.findings) {
    if (unfinished.id == 0) unfinished.id = ++spare_id;
  }
  report.findings.insert(report.findings.end(), kept_.begin(), kept_.end());
  std::sort(report.findings.begin(), report.findings.end(), [](const Finding& a, const Finding& b) {
    return std::pair(a.start, a.id) < std::pair(b.start, b.id);
  });
  report.findings_dropped = dropped_;
}

}  // namespace loopscope::trace
