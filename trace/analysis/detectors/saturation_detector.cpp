#include "trace/analysis/detectors/saturation_detector.hpp"

#include "trace/analysis/detectors/attribution.hpp"
#include "trace/analysis/wording/wording.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

/// Counting jobs by kind is too expensive to do at every event.
constexpr Duration count_interval = 5ms;
/// Origins come only now and then, so one also speaks for the jobs that follow it closely.
constexpr Duration origin_lifetime = 200ms;
/// The pool is first read just after the loops, unless its own threads have every CPU.
constexpr Duration reading_delay = 100ms;
constexpr std::size_t most_routes = 8;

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

}  // namespace

void SaturationDetector::observe(const PoolState& pool) {
  const Backlog backlog = pool.backlog();
  const Time now = pool.now();
  const bool too_long = backlog.depth > 0 && backlog.held_up >= context_.stall_threshold;
  if (backlog.depth == 0) peak_ = {};
  // One job alone is the usual case, and gather() counts that.
  if (backlog.depth > peak_.depth)
    peak_ = {backlog.depth, backlog.depth > 1 ? pool.waiting_kinds() : PoolState::KindCounts()};

  // Under sustained load the queue empties for moments, so a backlog that follows closely is the same one.
  if (episode_ && episode_->cleared && backlog.since >= *episode_->cleared + context_.stall_threshold) {
    cut_off(now);
  }
  if (!episode_) {
    if (too_long) begin(pool, backlog);
    if (backlog.depth == 0) threads_ = {};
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
  if (origins_.size() >= PoolState::max_kinds && !origins_.contains(origin.kind)) return;
  Origins& origins = origins_[origin.kind];
  origins.submitters.add(origin.stack, origin.awaiting, 1ms);
  origins.requests.add(origin.request, 1ms);
}

void SaturationDetector::add(Time now, const PoolSampled& sample) {
  if (!first_reading_) first_reading_ = now;
  threads_.add(now, sample);
}

void SaturationDetector::ThreadTimes::add(Time now, const PoolSampled& sample) {
  if (sample.queued == 0) read_at.reset();
  if (!sample.on_cpu || !sample.waiting_for_cpu) return;
  const Duration ran = bounded(*sample.on_cpu) - std::exchange(last_on_cpu, bounded(*sample.on_cpu));
  const Duration waited =
      bounded(*sample.waiting_for_cpu) - std::exchange(last_waiting, bounded(*sample.waiting_for_cpu));
  blocked = sample.blocked;
  const std::optional<Time> before = std::exchange(read_at, now);
  if (!before) return;
  busy += Seconds(now - *before) * sample.busy;
  on_cpu += bounded(ran);
  waiting_for_cpu += bounded(waited);
}

void SaturationDetector::ThreadTimes::add_to(PoolEvidence& evidence) const {
  if (busy == 0s) return;
  evidence.on_cpu = std::min(on_cpu / busy, 1.0);
  evidence.waiting_for_cpu = std::min(waiting_for_cpu / busy, 1 - *evidence.on_cpu);
  if (2 * (on_cpu + waiting_for_cpu) < busy) evidence.blocked = blocked;
}

void SaturationDetector::begin(const PoolState& pool, const Backlog& backlog) {
  Episode& episode = episode_.emplace(Episode{});
  Finding& finding = episode.finding;
  finding.kind = FindingKind::pool_saturation;
  finding.thread = backlog.submitter;
  finding.start = std::max({backlog.since, context_.traced_since, last_end_});
  // Jobs that the first reading finds waiting have been there for a time that no one knows.
  const bool was_there =
      first_reading_ >= backlog.since && context_.is_first_look(backlog.since, reading_delay);
  if ((was_there || backlog.since < context_.traced_since) && last_end_ == 0ns)
    finding.held_before = finding.start - backlog.since;
  episode.counted_at = std::min(finding.start, pool.now() - count_interval);
  gather(episode, pool, backlog);
  finding.id = context_.findings.begin(describe(episode, pool.now()));
}

void SaturationDetector::gather(Episode& episode, const PoolState& pool, const Backlog& backlog) const {
  PoolEvidence& evidence = episode.evidence;
  evidence.size = pool.size();
  if (peak_.depth > evidence.max_queue_depth) {
    evidence.max_queue_depth = peak_.depth;
    evidence.deepest.clear();
    for (const auto& [kind, count] : peak_.kinds) evidence.deepest.push_back({kind, count});
  }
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
  threads_.add_to(evidence);
  evidence.waiting = ranked(episode.waiting, &Share::peak);
  evidence.running = ranked(episode.running, &Share::weight);
  for (const auto& [kind, origins] : origins_) {
    if (!episode.waiting.contains(kind) && !episode.running.contains(kind)) continue;
    if (auto origin = origins.submitters.winner()) evidence.origins.emplace(kind, std::move(*origin));
    if (auto routes = origins.requests.endpoints(most_routes); !routes.empty())
      evidence.routes.emplace(kind, std::move(routes));
  }
  const auto& suspects = evidence.running.empty() ? evidence.waiting : evidence.running;
  if (!suspects.empty() && evidence.origins.contains(suspects.front().kind))
    finding.culprit = evidence.origins.at(suspects.front().kind);
  if (!suspects.empty() && origins_.contains(suspects.front().kind))
    finding.request = origins_.at(suspects.front().kind).requests.winner();
  finding.runner = context_.process.runner;
  if (finding.culprit) {
    Attribution attribution;
    attribution.add(work_of(finding.culprit->stack, context_.process), finding.duration);
    attribution.attribute(finding, context_.stall_threshold);
  }
  put_in_words(finding, context_);
  return finding;
}

}  // namespace loopscope::trace
