#include "exporters/sampled_loops.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "exporters/text/words.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::exporters {

using namespace trace;

std::vector<ThreadId> sampled_loops(const SampleLog& log) {
  std::map<ThreadId, Duration> totals;
  for (const SampleLog::Sample& sample : log.samples()) accumulate(totals[sample.thread], sample.weight);
  std::vector<ThreadId> loops;
  loops.reserve(totals.size());
  for (const auto& [loop, total] : totals) loops.push_back(loop);
  std::ranges::stable_sort(loops, std::greater{}, [&](ThreadId loop) { return totals.at(loop); });
  return loops;
}

std::vector<std::string> sampling_notes(const Report& report, const SampleLog& log) {
  std::vector<std::string> notes;
  if (report.sample_rate == 0) notes.emplace_back(no_profile_note);
  if (log.truncated() > Duration::zero()) {
    notes.push_back(fmt::format("To bound memory, samples that stand for {} lack their innermost calls.",
                                duration_text(log.truncated())));
  }
  return notes;
}

}  // namespace loopscope::exporters
