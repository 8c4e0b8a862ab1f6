#include "exporters/folded.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "exporters/call_tree.hpp"
#include "exporters/text/words.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

std::string folded_name(const Frame& function) {
  const bool has_source = function.line != 0;
  std::string name = printable(has_source ? frame_text(function) : name_of(function));
  // The format has no escape for its separator.
  std::ranges::replace(name, ';', ',');
  return name;
}

/// Says which finding each sample was taken in. Both come in order of time.
class FindingSweep {
 public:
  explicit FindingSweep(std::span<const Finding> findings) : ahead_(findings) {}

  std::string_view kind_at(ThreadId thread, Time time) {
    for (; !ahead_.empty() && ahead_.front().start <= time; ahead_ = ahead_.subspan(1)) {
      // A backlog is the pool's, and says nothing of what the loop was doing.
      if (const Finding& next = ahead_.front(); !next.pool) begun_[next.thread].push_back(&next);
    }
    std::vector<const Finding*>& open = begun_[thread];
    std::erase_if(open, [&](const Finding* finding) { return finding->start + finding->duration < time; });
    const auto chosen = std::ranges::min_element(
        open, {}, [](const Finding* finding) { return traits_of(finding->kind).scope; });
    return chosen == open.end() ? "busy" : name_of((*chosen)->kind);
  }

 private:
  std::span<const Finding> ahead_;
  std::map<ThreadId, std::vector<const Finding*>> begun_;
};

}  // namespace

void write_folded(const Report& report, const SampleLog& log, ByteSink& output) {
  CallTree tree(log.calls());
  FindingSweep findings(report.findings);
  std::map<std::uint32_t, Duration> weights;
  for (const SampleLog::Sample& sample : log.samples()) {
    const std::uint32_t kind =
        tree.add(0, {.function = std::string(findings.kind_at(sample.thread, sample.time))});
    accumulate(weights[tree.add_path(kind, log.calls().path_to(sample.node))], sample.weight);
  }
  const Profile& profile = tree.profile();
  std::vector<std::string> names;
  std::ranges::transform(profile.functions, std::back_inserter(names), folded_name);
  for (const auto& [node, weight] : weights) {
    const auto microseconds = std::chrono::round<std::chrono::microseconds>(weight).count();
    if (microseconds == 0) continue;
    std::string line;
    for (const std::uint32_t step : profile.path_to(node)) line += names[profile.nodes[step].function] + ";";
    line.pop_back();
    output.write(fmt::format("{} {}\n", line, microseconds));
  }
}

}  // namespace loopscope::exporters
