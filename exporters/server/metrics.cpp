#include "exporters/server/metrics.hpp"

#include <fmt/core.h>
#include <prometheus/metric_family.h>

#include <algorithm>
#include <limits>

#include "exporters/text/words.hpp"
#include "trace/analysis/profile/request_times.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;
using namespace std::chrono_literals;
using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

/// Processes with a lower number have every series. So do as many others, if they are timed.
constexpr std::size_t detailed_processes = 64;
constexpr std::size_t max_job_kinds = 64;
constexpr std::array<Duration, 10> bounds{1ms, 5ms, 10ms, 25ms, 50ms, 100ms, 250ms, 1s, 5s, 30s};

double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

Labels with(Labels labels, std::string name, std::string_view value) {
  labels.push_back({std::move(name), std::string(value)});
  return labels;
}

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
    const auto [place, is_new] = places_.try_emplace(name, list.size());
    if (is_new) list.push_back({fmt::format("loopscope_{}", name), std::string(help), type});
    return list[place->second].metric.emplace_back(prometheus::ClientMetric{.label = std::move(labels)});
  }

  std::map<std::string_view, std::size_t> places_;  ///< in the list
};

void add_loop(Families& out, const Labels& labels, const LoopGauge& loop, bool is_detailed) {
  if (loop.utilization)
    out.gauge("loop_utilization_ratio", "The share of the last second that the loop was not waiting.", labels,
              *loop.utilization);
  out.gauge("loop_held_seconds", "How long it is since the loop last polled, or 0 while it waits.", labels,
            seconds(loop.now.held_for));
  if (!is_detailed) return;
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
    out.counter("phase_seconds_total", "Time that the loop has spent in each phase.",
                with(labels, "phase", phase_names[phase]), seconds(loop.phase_time[phase]));
  }
  if (const auto iterations = loop.now.totals.iterations)
    out.counter("loop_iterations_total", "Iterations of the loop.", labels, static_cast<double>(*iterations));
  out.histogram("loop_delay_seconds", "Stretches from one poll to the next.", labels, {&loop.now.delays});
  out.histogram("timer_delay_seconds", "How late timers fire.", labels, {&loop.now.timer_delays});
  for (std::size_t queue = 0; queue < queue_names.size(); ++queue) {
    if (const auto depth = loop.now.depths[queue])
      out.gauge("queue_depth", "Entries in each of the loop's queues.",
                with(labels, "queue", queue_names[queue]), static_cast<double>(*depth));
  }
}

void add_pool(Families& out, const Labels& labels, const PoolStatus& pool,
              const std::set<std::string>& job_kinds) {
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
    const std::string label = label_text(kind);
    waits[job_kinds.contains(label) ? label : "other"].push_back(&wait);
  }
  for (const auto& [kind, parts] : waits)
    out.histogram("pool_wait_seconds", "How long jobs wait for a thread.", with(labels, "kind", kind), parts);
}

void add_totals(Families& out, const Metrics::Figures& figures, const Metrics::Counters& counters) {
  const Status& status = figures.meter.status();
  out.gauge("processes", "Processes that are traced.", {}, static_cast<double>(status.processes.size()));
  out.gauge("loops", "Loops that are traced.", {}, static_cast<double>(figures.meter.loops().size()));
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
                static_cast<double>(counters.findings[kind]));
    out.counter("findings_ignored_total", "Findings that --ignore has left out of the other metrics.", labels,
                static_cast<double>(counters.ignored[kind]));
    out.gauge("findings_ongoing", "Findings that have not ended.", labels,
              static_cast<double>(std::ranges::count(status.ongoing, FindingKind(kind), &Finding::kind)));
  }
  out.counter("dropped_lines_total", "Findings that were not printed, because nothing read them.", {},
              static_cast<double>(counters.dropped_lines));
  out.gauge("updated_timestamp_seconds", "When these figures were last renewed.", {},
            seconds(figures.unix_time));
}

/// A kind has a series only once the process has had such a finding.
void add_findings(Families& out, const Labels& labels, std::int32_t pid, const Metrics::Counts& counts,
                  const std::vector<Finding>& ongoing) {
  std::uint64_t stalls = 0;
  for (std::size_t kind = 0; kind < finding_names.size(); ++kind) {
    if (counts[kind] == 0) continue;
    if (is_stall(FindingKind(kind))) stalls += counts[kind];
    const Labels own = with(labels, "kind", finding_names[kind]);
    const auto is_own = [&](const Finding& each) {
      return each.thread.pid == pid && each.kind == FindingKind(kind);
    };
    out.counter("process_findings_total", "The process's findings, counted as they begin.", own,
                static_cast<double>(counts[kind]));
    out.gauge("process_findings_ongoing", "The process's findings that have not ended.", own,
              static_cast<double>(std::ranges::count_if(ongoing, is_own)));
  }
  out.counter("process_stalls_total", "Those of its findings that are stalls.", labels,
              static_cast<double>(stalls));
}

/// A process that has served no request has no such series.
void add_routes(Families& out, const Labels& labels, const std::map<Request, Duration>& times) {
  if (times.size() == times.count(route_label(std::nullopt))) return;
  for (const auto& [label, time] : times) {
    out.counter("route_busy_seconds_total",
                "Busy time of the process's loops, by the route that they served.",
                with(with(labels, "method", label.method), "route", label.route), seconds(time));
  }
}

void add_process(Families& out, const Labels& labels, const ProcessReport& process,
                 const Metrics::Figures& figures, bool is_detailed) {
  Labels info = labels;
  const auto service = figures.services.find(process.pid);
  if (service != figures.services.end()) {
    for (const auto& [key, value] : service->second.labels())
      info.push_back({std::string(key), label_text(value)});
  }
  out.gauge("process_info", "Always 1. Its labels say which service has this number now.", std::move(info),
            1);
  out.gauge("process_id", "The id of the process that has this number now.", labels, process.pid);
  out.gauge("process_sampled", "1 while the process is sampled, so that its figures are estimates.", labels,
            process.detail == Detail::sample ? 1 : 0);
  const auto& loops = figures.meter.loops();
  for (auto each = loops.lower_bound({process.pid}); each != loops.end() && each->first.pid == process.pid;
       ++each) {
    const auto worker = figures.worker_numbers.find(each->first);
    if (each->first.tid == process.pid) {
      add_loop(out, with(labels, "loop", "main"), each->second, is_detailed);
    } else if (worker != figures.worker_numbers.end()) {
      add_loop(out, with(labels, "loop", fmt::format("worker{}", worker->second)), each->second, is_detailed);
    }
  }
  if (const auto routes = figures.routes.find(process.pid); routes != figures.routes.end())
    add_routes(out, labels, routes->second);
  if (!is_detailed) return;
  for (const PoolStatus& pool : figures.meter.status().pools) {
    if (pool.pid == process.pid) add_pool(out, labels, pool, figures.job_kinds);
  }
}

}  // namespace

void Metrics::count(Analysis::Moment moment, const Finding& finding) {
  if (counted_as_[finding.id].insert(finding.kind).second) {
    const auto kind = static_cast<std::size_t>(finding.kind);
    const std::scoped_lock lock(mutex_);
    ++counters_.findings.at(kind);
    ++counters_.by_process[finding.thread.pid].at(kind);
  }
  if (moment == Analysis::Moment::ended) counted_as_.erase(finding.id);
}

void Metrics::count_sample(std::int32_t pid, const StackSample& sample) {
  auto& times = routes_[pid];
  Request label = route_label(sample.request);
  label = {.method = label_text(label.method), .route = route_label_text(label.route)};
  if (!label.method.empty() && !times.contains(label)) {
    if (times.size() < max_routes_per_process && route_count_ < max_routes) {
      ++route_count_;
    } else {
      label = other_routes_label();
    }
  }
  accumulate(times[label], sample.weight);
}

void Metrics::count_ignored(FindingKind kind) {
  const std::scoped_lock lock(mutex_);
  ++counters_.ignored.at(static_cast<std::size_t>(kind));
}

void Metrics::publish(const Meter& meter, const Services& services, std::uint64_t dropped_lines) {
  std::set<std::int32_t> pids;
  std::set<ThreadId> workers;
  for (const ProcessReport& process : meter.status().processes) pids.insert(process.pid);
  for (const auto& [thread, loop] : meter.loops()) {
    if (thread.tid != thread.pid) workers.insert(thread);
  }
  for (const PoolStatus& pool : meter.status().pools) {
    for (const auto& [kind, wait] : pool.waits) {
      if (job_kinds_.size() < max_job_kinds) job_kinds_.insert(label_text(kind));
    }
  }
  std::erase_if(routes_, [&](const auto& entry) {
    if (pids.contains(entry.first)) return false;
    for (const auto& each : entry.second) route_count_ -= each.first.method.empty() ? 0 : 1;
    return true;
  });
  auto figures = std::make_shared<const Figures>(
      Figures{meter, services, processes_.update(pids), workers_.update(workers), job_kinds_,
              std::chrono::system_clock::now().time_since_epoch(), routes_});
  const std::scoped_lock lock(mutex_);
  figures_.swap(figures);
  counters_.dropped_lines = dropped_lines;
  std::erase_if(counters_.by_process, [&](const auto& entry) { return !pids.contains(entry.first); });
}

std::vector<prometheus::MetricFamily> Metrics::collect() const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Figures> figures = figures_;
  const Counters counters = counters_;
  lock.unlock();

  Families out;
  add_totals(out, *figures, counters);
  const Status& status = figures->meter.status();
  std::size_t timed_others = 0;
  for (const ProcessReport& process : status.processes) {
    const auto number = figures->process_numbers.find(process.pid);
    if (number == figures->process_numbers.end()) continue;
    const Labels labels = with({}, "process", std::to_string(number->second));
    add_process(out, labels, process, *figures,
                number->second < detailed_processes ||
                    (process.detail != Detail::sample && timed_others++ < detailed_processes));
    const auto counts = counters.by_process.find(process.pid);
    add_findings(out, labels, process.pid, counts != counters.by_process.end() ? counts->second : Counts{},
                 status.ongoing);
  }
  return std::move(out.list);
}

}  // namespace loopscope::exporters
