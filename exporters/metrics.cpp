#include "exporters/metrics.hpp"

#include <fmt/core.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include <algorithm>
#include <limits>
#include <mutex>
#include <set>

#include "exporters/text/words.hpp"
#include "trace/error.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;
using namespace std::chrono_literals;
using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

constexpr std::size_t max_processes = 64;
constexpr std::size_t max_workers = 64;  ///< of all processes together
constexpr std::size_t max_job_kinds = 64;
constexpr std::size_t longest_label = 80;
constexpr std::array<Duration, 10> bounds{1ms, 5ms, 10ms, 25ms, 50ms, 100ms, 250ms, 1s, 5s, 30s};

double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

Labels with(Labels labels, std::string name, std::string_view value) {
  labels.push_back({std::move(name), std::string(value)});
  return labels;
}

/// Gives each id the lowest number that is free, so that a restart makes no new series.
template <typename Id>
class Slots {
 public:
  explicit Slots(std::size_t capacity) : capacity_(capacity) {}
  void keep_only(const std::set<Id>& ids) {
    std::erase_if(slots_, [&](const auto& entry) { return !ids.contains(entry.first); });
  }
  std::optional<std::size_t> of(Id id) {
    if (const auto known = slots_.find(id); known != slots_.end()) return known->second;
    if (slots_.size() == capacity_) return std::nullopt;
    std::size_t slot = 0;
    while (std::ranges::any_of(slots_, [&](const auto& entry) { return entry.second == slot; })) ++slot;
    return slots_[id] = slot;
  }

 private:
  std::size_t capacity_;
  std::map<Id, std::size_t> slots_;
};

class Families {
 public:
  void gauge(std::string_view name, std::string_view help, Labels labels, double value) {
    add(name, help, MetricType::Gauge, std::move(labels)).gauge.value = value;
  }
  void counter(std::string_view name, std::string_view help, Labels labels, double value) {
    add(name, help, MetricType::Counter, std::move(labels)).counter.value = value;
  }
  void histogram(std::string_view name, std::string_view help, Labels labels,
                 const std::vector<const Histogram*>& parts) {
    auto& out = add(name, help, MetricType::Histogram, std::move(labels)).histogram;
    for (const Duration bound : bounds) out.bucket.push_back({0, seconds(bound)});
    for (const Histogram* part : parts) {
      const Distribution all = part->distribution();
      out.sample_count += all.count;
      out.sample_sum += seconds(all.total);
      for (std::size_t index = 0; index < bounds.size(); ++index)
        out.bucket[index].cumulative_count += part->count_up_to(bounds[index]);
    }
    out.bucket.push_back({out.sample_count, std::numeric_limits<double>::infinity()});
  }
  std::vector<prometheus::MetricFamily> list;

 private:
  prometheus::ClientMetric& add(std::string_view name, std::string_view help, MetricType type,
                                Labels labels) {
    const std::string full_name = fmt::format("loopscope_{}", name);
    auto family = std::ranges::find(list, full_name, &prometheus::MetricFamily::name);
    if (family == list.end()) family = list.insert(family, {full_name, std::string(help), type});
    return family->metric.emplace_back(prometheus::ClientMetric{.label = std::move(labels)});
  }
};

void add_loop(Families& out, const Labels& labels, const LoopGauge& loop) {
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
    out.counter("phase_seconds_total", "Time that the loop has spent in each phase.",
                with(labels, "phase", phase_names[phase]), seconds(loop.phase_time[phase]));
  }
  if (loop.utilization)
    out.gauge("loop_utilization_ratio", "The share of the last second that the loop was not waiting.", labels,
              *loop.utilization);
  if (const auto iterations = loop.now.totals.iterations)
    out.counter("loop_iterations_total", "Iterations of the loop.", labels, static_cast<double>(*iterations));
  out.gauge("loop_held_seconds", "How long it is since the loop last polled, or 0 while it waits.", labels,
            seconds(loop.now.held_for));
  out.histogram("loop_delay_seconds", "Stretches from one poll to the next.", labels, {&loop.now.delays});
  out.histogram("timer_delay_seconds", "How late timers fire.", labels, {&loop.now.timer_delays});
  for (std::size_t queue = 0; queue < queue_names.size(); ++queue) {
    if (const auto depth = loop.now.depths[queue])
      out.gauge("queue_depth", "Entries in each of the loop's queues.",
                with(labels, "queue", queue_names[queue]), static_cast<double>(*depth));
  }
}

}  // namespace

struct MetricsServer::State final : prometheus::Collectable {
  std::vector<prometheus::MetricFamily> Collect() const override {
    const std::scoped_lock lock(mutex);
    return published;
  }

  void add_totals(Families& out, const Meter& meter) const {
    const Status& status = meter.status();
    out.gauge("processes", "Processes that are traced.", {}, static_cast<double>(status.processes.size()));
    out.gauge("loops", "Loops that are traced.", {}, static_cast<double>(meter.loops().size()));
    out.counter("lost_events_total", "Events that were lost because the ring buffer overran.", {},
                static_cast<double>(status.losses[Loss::events]));
    for (std::size_t kind = 0; kind < loss_names.size(); ++kind) {
      out.counter("losses_total", "What could not be seen. The log gives the causes.",
                  with({}, "kind", loss_names[kind]),
                  static_cast<double>(status.losses[static_cast<Loss>(kind)]));
    }
    for (std::size_t kind = 0; kind < finding_names.size(); ++kind) {
      const Labels labels = with({}, "kind", finding_names[kind]);
      out.counter("findings_total", "Findings, counted as they begin.", labels,
                  static_cast<double>(findings[kind]));
      out.counter("findings_ignored_total", "Findings that --ignore has left out of the other metrics.",
                  labels, static_cast<double>(ignored[kind]));
      out.gauge("findings_ongoing", "Findings that have not ended.", labels,
                static_cast<double>(std::ranges::count(status.ongoing, FindingKind(kind), &Finding::kind)));
    }
  }

  void add_pool(Families& out, const Labels& labels, const PoolStatus& pool) {
    if (pool.size) out.gauge("pool_threads", "Threads in the pool.", labels, *pool.size);
    out.gauge("pool_busy_threads", "Pool threads that run a job.", labels, pool.busy);
    out.gauge("pool_queue_depth", "Jobs that wait for a pool thread.", labels,
              static_cast<double>(pool.queued));
    out.gauge("pool_oldest_wait_seconds", "How long the oldest waiting job has waited.", labels,
              seconds(pool.oldest_wait));
    out.counter("pool_saturated_seconds_total", "Time that jobs have waited with no thread free.", labels,
                seconds(pool.saturated));
    std::map<std::string, std::vector<const Histogram*>> waits;
    for (const auto& [kind, wait] : pool.waits) {
      const std::string label = shortened(kind, longest_label);
      if (job_kinds.size() < max_job_kinds) job_kinds.insert(label);
      waits[job_kinds.contains(label) ? label : "other"].push_back(&wait);
    }
    for (const auto& [kind, parts] : waits)
      out.histogram("pool_wait_seconds", "How long jobs wait for a thread.", with(labels, "kind", kind),
                    parts);
  }

  void add_process(Families& out, const Labels& labels, const ProcessReport& process, const Meter& meter) {
    out.gauge("process_id", "The id of the process that has this number now.", labels, process.pid);
    out.gauge("process_sampled", "1 while the process is sampled, so that its figures are estimates.", labels,
              process.detail == Detail::sample ? 1 : 0);
    for (const auto& [thread, loop] : meter.loops()) {
      if (thread.pid != process.pid) continue;
      if (thread.tid == thread.pid) {
        add_loop(out, with(labels, "loop", "main"), loop);
      } else if (const auto slot = workers.of(thread)) {
        add_loop(out, with(labels, "loop", fmt::format("worker{}", *slot)), loop);
      }
    }
    for (const PoolStatus& pool : meter.status().pools) {
      if (pool.pid == process.pid) add_pool(out, labels, pool);
    }
  }

  std::array<std::uint64_t, finding_names.size()> findings{}, ignored{};
  std::map<std::uint64_t, std::set<FindingKind>> counted_as;  ///< by the id of an ongoing finding
  Slots<std::int32_t> processes{max_processes};
  Slots<ThreadId> workers{max_workers};
  std::set<std::string> job_kinds;
  mutable std::mutex mutex;
  std::vector<prometheus::MetricFamily> published;
  std::optional<prometheus::Exposer> exposer;
};

MetricsServer::MetricsServer(const std::string& address) : state_(std::make_shared<State>()) {
  publish({}, 0);
  try {
    state_->exposer.emplace(address).RegisterCollectable(state_);
  } catch (const std::exception& error) {
    throw Error(fmt::format("cannot serve metrics on {}: {}", address, error.what()));
  }
}

// The server's threads end first, so that none of them is the last to hold the state.
MetricsServer::~MetricsServer() { state_->exposer.reset(); }

int MetricsServer::port() const { return state_->exposer ? state_->exposer->GetListeningPorts().at(0) : 0; }

void MetricsServer::count(Analysis::Moment moment, const Finding& finding) {
  if (state_->counted_as[finding.id].insert(finding.kind).second)
    ++state_->findings.at(static_cast<std::size_t>(finding.kind));
  if (moment == Analysis::Moment::ended) state_->counted_as.erase(finding.id);
}

void MetricsServer::count_ignored(FindingKind kind) { ++state_->ignored.at(static_cast<std::size_t>(kind)); }

void MetricsServer::publish(const Meter& meter, std::uint64_t dropped_lines) {
  State& state = *state_;
  std::set<std::int32_t> pids;
  std::set<ThreadId> threads;
  for (const ProcessReport& process : meter.status().processes) pids.insert(process.pid);
  for (const auto& [thread, loop] : meter.loops()) threads.insert(thread);
  state.processes.keep_only(pids);
  state.workers.keep_only(threads);

  Families out;
  state.add_totals(out, meter);
  out.counter("dropped_lines_total", "Findings that were not printed, because nothing read them.", {},
              static_cast<double>(dropped_lines));
  out.gauge("updated_timestamp_seconds", "When these figures were last renewed.", {},
            seconds(std::chrono::system_clock::now().time_since_epoch()));
  for (const ProcessReport& process : meter.status().processes) {
    if (const auto slot = state.processes.of(process.pid))
      state.add_process(out, with({}, "process", std::to_string(*slot)), process, meter);
  }
  const std::scoped_lock lock(state.mutex);
  state.published = std::move(out.list);
}

}  // namespace loopscope::exporters
