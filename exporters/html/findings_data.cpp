// The page's findings, each with the words of the text report and a call tree.
#include <algorithm>
#include <span>

#include "exporters/html/calls_data.hpp"
#include "exporters/text/report.hpp"

namespace loopscope::exporters::html {
namespace {

using namespace trace;

constexpr std::size_t most_calls_in_all = 100'000;
constexpr std::size_t most_calls = 4096;
/// Below this many calls in a tree, it is better to leave findings out.
constexpr std::size_t fewest_calls = 24;
constexpr std::size_t name_columns = 200;

/// A backlog has no samples of its own, so its tree is of where its jobs came from, a nanosecond for each
/// job.
Profile origins_of(const PoolEvidence& pool) {
  ProfileBuilder builder;
  for (const auto& [role, jobs] : {std::pair{"running", &pool.running}, {"waiting", &pool.waiting}}) {
    for (const JobCount& each : *jobs) {
      const auto origin = pool.origins.find(each.kind);
      Stack stack = origin == pool.origins.end() ? Stack() : origin->second.stack;
      stack.push_back({.function = fmt::format("{} {}", each.kind, role)});
      builder.add({}, Duration(each.count), stack);
    }
  }
  return builder.profile();
}

class FindingWriter {
 public:
  FindingWriter(const Report& report, std::size_t calls_each) : report_(report), calls_each_(calls_each) {}

  std::string write(std::span<const Finding* const> findings) {
    const std::string items = list_of(findings, [&](const Finding* finding) { return item(*finding); });
    return fmt::format(R"({{"leftOut":{},"items":{},"functions":{},"paragraphs":{}}})",
                       report_.findings.size() - findings.size() + report_.findings_dropped, items,
                       functions_.json(), paragraphs_.json());
  }

 private:
  std::string item(const Finding& finding) {
    const std::string calls = finding.pool      ? tree(origins_of(*finding.pool))
                              : finding.profile ? tree(*finding.profile)
                                                : "[]";
    const Culprit* culprit = finding.culprit ? &*finding.culprit : nullptr;
    return fmt::format(
        R"({{"id":{},"title":"{}","pid":{},"tid":{},"start":{},"length":{},"isPool":{},"isSlowStart":{},)"
        R"("isOverload":{},"lengthText":"{}","heldBefore":{},"blame":{},"culprit":{},"words":{},"calls":{}}})",
        finding.id, title_of(finding), finding.thread.pid, finding.thread.tid, finding.start.count(),
        finding.duration.count(), finding.pool.has_value(), is_slow_start(finding),
        traits_of(finding.kind).scope == KindTraits::period, length_of(finding),
        finding.held_before ? fmt::to_string(finding.held_before->count()) : "null",
        literal(culprit != nullptr ? short_frame_text(culprit->frame) : "", name_columns),
        culprit != nullptr ? fmt::to_string(functions_.number_of(function_of(culprit->frame))) : "null",
        words(finding), calls);
  }

  std::string words(const Finding& finding) {
    std::vector<Paragraph> paragraphs;
    Page page{.collected = &paragraphs};
    write_fault(page, {&finding, 1}, report_);
    return list_of(paragraphs, [&](const Paragraph& paragraph) {
      return fmt::to_string(paragraphs_.number_of(paragraph_data(paragraph)));
    });
  }

  /// The heaviest calls, three numbers each: the place of its caller, from 1, its function and its total.
  std::string tree(const Profile& profile) {
    const auto& nodes = profile.nodes;
    const RankedCalls ranked = rank_calls(nodes);
    const auto kept = std::span(ranked.heaviest_first).first(std::min(nodes.size() - 1, calls_each_));
    std::vector<std::size_t> places(nodes.size());
    std::size_t last_place = 0;
    return list_of(kept, [&](std::uint32_t node) {
      places[node] = ++last_place;
      return fmt::format("{},{},{}", places[nodes[node].parent],
                         functions_.number_of(profile.functions[nodes[node].function]),
                         ranked.totals[node].count());
    });
  }

  const Report& report_;
  std::size_t calls_each_;
  FunctionTable functions_;
  Catalogue paragraphs_;
};

/// The worst of each fault, then the longest.
std::vector<const Finding*> by_importance(const Report& report, const Ranking& faults) {
  std::map<const Finding*, std::size_t> ranks;
  for (const Fault& fault : faults) ranks.emplace(fault.worst, ranks.size());
  std::vector<const Finding*> findings;
  findings.reserve(report.findings.size());
  for (const Finding& finding : report.findings) findings.push_back(&finding);
  std::ranges::stable_sort(findings, {}, [&](const Finding* finding) {
    const auto rank = ranks.find(finding);
    return std::pair(rank == ranks.end() ? ranks.size() : rank->second, -finding->length());
  });
  return findings;
}

}  // namespace

std::string findings_data(const Report& report, const Ranking& faults) {
  std::vector<const Finding*> findings = by_importance(report, faults);
  std::size_t calls_each = std::clamp(most_calls_in_all / (findings.size() + 1), fewest_calls, most_calls);
  for (;;) {
    std::string json = FindingWriter(report, calls_each).write(findings);
    if (json.size() <= findings_budget) return json;
    if (calls_each / 2 >= fewest_calls) {
      calls_each /= 2;
    } else {
      findings.resize(findings.size() * findings_budget / json.size());
    }
  }
}

}  // namespace loopscope::exporters::html
