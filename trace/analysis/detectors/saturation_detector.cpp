#include "trace/analysis/detectors/saturation_detector.hpp"

#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

/// Counting jobs by kind is too expensive to do at every event.
constexpr Duration count_interval = 5ms;
/// Origins come only now and then, so one also speaks for the jobs that follow it closely.
constexpr Duration origin_lifetime = 200ms;

template <class Shares>
void add_counts(Shares& shares, const PoolState::KindCounts& counts, Duration span) {
  for (const auto& [kind, count] : counts) {
    if (count == 0 || (shares.size() >= PoolState::max_kinds && !shares.contains(kind))) continue;
    auto& share = shares[kind];
    share.weight += static_cast<double>(span.count()) * count;
    share.peak = std::max(share.peak, count);
  }
}

template <class Shares, class Key>
std::vector<JobCount> ranked(const Shares& shares, Key key) {
  std::vector<JobCount> counts;
  counts.reserve(shares.size());
  for (const auto& [kind, share] : shares) counts.push_back({kind, share.peak});
  std::stable_sort(counts.begin(), counts.end(), [&](const JobCount& a, const JobCount& b) {
    return shares.at(a.kind).*key > shares.at(b.kind).*key;
  });
  return counts;
}

/// Such as "4 fs.read, 1 dns.lookup".
std::string listed(const std::vector<JobCount>& counts) {
  constexpr std::size_t shown = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(counts.size(), shown); ++i) {
    text += fmt::format("{}{} {}", i == 0 ? "" : ", ", counts[i].count, counts[i].kind);
  }
  if (counts.size() > shown) text += " and " + counted(counts.size() - shown, "more kind");
  return text;
}

std::string saturation_cause(const PoolEvidence& evidence) {
  const std::uint32_t size = evidence.size.value_or(0);
  if (evidence.slow_io_limit) {
    return fmt::format("DNS lookups may use only {} of the {} threads, and the others were not all busy",
                       size - size / 2, size);
  }
  const std::string threads = size > 1    ? fmt::format("all {} threads were", size)
                              : size == 1 ? "the only thread was"
                                          : "every thread was";
  if (evidence.running.empty()) return threads + " busy";
  return fmt::format("{} busy with {}{}", threads, evidence.running.size() > 1 ? "mostly " : "",
                     evidence.running.front().kind);
}

std::string saturation_advice(const PoolEvidence& pool, const Vocabulary& runtime) {
  if (pool.slow_io_limit) {
    return fmt::format("{}, or start the process with a larger {}: lookups get half of it.",
                       runtime.fewer_lookups, runtime.pool_size);
  }
  const std::string holder = pool.running.empty() ? "" : pool.running.front().kind;
  if (is_cpu_bound_job(holder)) {
    return fmt::format(
        "Limit how many {} jobs run at once, so that a thread stays free for other work. They are bound by "
        "the CPU, so a larger {} speeds them up only if cores are idle.",
        holder, runtime.pool_size);
  }
  if (holder.starts_with("fs.")) {
    return fmt::format(
        "Start the process with a larger {}, or limit how many {} calls run at once. If each call is slow, "
        "look at the disk or mount behind it.",
        runtime.pool_size, holder);
  }
  return fmt::format("Start the process with a larger {}, or limit how many jobs are submitted at once.",
                     runtime.pool_size);
}

}  // namespace

void SaturationDetector::observe(const PoolState& pool) {
  const Backlog backlog = pool.backlog();
  const Time now = pool.now();
  const bool too_long = backlog.depth > 0 && backlog.held_up >= context_.stall_threshold;
  peak_depth_ = backlog.depth == 0 ? 0 : std::max(peak_depth_, backlog.depth);

  // Under sustained load the queue empties for moments, so a backlog that follows closely is the same one.
  if (episode_ && episode_->cleared && backlog.since >= *episode_->cleared + context_.stall_threshold) {
    cut_off(now);
  }
  if (!episode_) {
    if (too_long) begin(pool, backlog);
    if (pool.is_idle() && now - last_origin_ > origin_lifetime) origins_.clear();
    return;
  }
  Episode& episode = *episode_;
  if (too_long) episode.cleared.reset();
  if (episode.cleared) return;
  if (backlog.depth == 0) {
    episode.cleared = now;
  } else {
    gather(episode, pool, backlog);
  }
}

void SaturationDetector::add(Time now, const JobOrigin& origin) {
  last_origin_ = now;
  if (origins_.size() < PoolState::max_kinds || origins_.contains(origin.kind))
    origins_[origin.kind].add(origin.stack, 1ms);
}

void SaturationDetector::begin(const PoolState& pool, const Backlog& backlog) {
  Episode& episode = episode_.emplace(Episode{});
  Finding& finding = episode.finding;
  finding.kind = FindingKind::pool_saturation;
  finding.thread = backlog.submitter;
  finding.start = std::max({backlog.since, context_.traced_since, last_end_});
  if (backlog.since < context_.traced_since && last_end_ == 0ns) {
    finding.held_before = context_.traced_since - backlog.since;
  }
  episode.counted_at = std::min(finding.start, pool.now() - count_interval);
  gather(episode, pool, backlog);
  finding.id = context_.findings.begin(describe(episode, pool.now()));
}

void SaturationDetector::gather(Episode& episode, const PoolState& pool, const Backlog& backlog) const {
  PoolEvidence& evidence = episode.evidence;
  evidence.size = pool.size();
  evidence.max_queue_depth = std::max(evidence.max_queue_depth, peak_depth_);
  evidence.max_wait = std::max(evidence.max_wait, pool.now() - backlog.since);
  if (backlog.estimated) episode.finding.estimated = true;

  const Duration span = pool.now() - episode.counted_at;
  if (span < count_interval) return;
  episode.counted_at = pool.now();
  episode.slow_io_lead += backlog.slow_io_limit ? span : -span;
  add_counts(episode.waiting, pool.waiting_kinds(), span);
  add_counts(episode.running, pool.running_kinds(), span);
}

void SaturationDetector::cut_off(Time now) {
  if (!episode_) return;
  last_end_ = episode_->cleared.value_or(now);
  context_.findings.end(describe(*episode_, now));
  episode_.reset();
}

std::optional<Finding> SaturationDetector::unfinished(Time now) const {
  if (!episode_) return std::nullopt;
  return describe(*episode_, now);
}

Finding SaturationDetector::describe(const Episode& episode, Time now) const {
  Finding finding = episode.finding;
  finding.duration = episode.cleared.value_or(now) - finding.start;
  finding.ongoing = !episode.cleared;
  PoolEvidence& evidence = finding.pool.emplace(episode.evidence);
  evidence.slow_io_limit = episode.slow_io_lead > 0ns;
  evidence.waiting = ranked(episode.waiting, &Share::peak);
  evidence.running = ranked(episode.running, &Share::weight);
  for (const auto& [kind, vote] : origins_) {
    if (!episode.waiting.contains(kind) && !episode.running.contains(kind)) continue;
    if (auto origin = vote.winner()) evidence.origins.emplace(kind, std::move(*origin));
  }
  const auto& suspects = evidence.running.empty() ? evidence.waiting : evidence.running;
  if (!suspects.empty() && evidence.origins.contains(suspects.front().kind))
    finding.culprit = evidence.origins.at(suspects.front().kind);
  put_in_words(finding, context_.runtime);
  return finding;
}

Wording word_pool_saturation(const Finding& finding, const StallEvidence& /*evidence*/,
                             const Vocabulary& runtime) {
  const PoolEvidence pool = finding.pool.value_or(PoolEvidence{});
  return {fmt::format("Up to {}{} waited as long as {} for a pool thread: {}.",
                      counted(pool.max_queue_depth, "job"),
                      pool.waiting.empty() ? "" : fmt::format(" ({})", listed(pool.waiting)),
                      spoken(pool.max_wait), saturation_cause(pool)),
          saturation_advice(pool, runtime)};
}

}  // namespace loopscope::trace
