#include "probes/capture/loop/wakeup_monitor.hpp"

namespace loopscope::probes {
namespace {

using namespace std::chrono_literals;

constexpr auto wakeup_span = 250ms;
/// That is 200 a second.
constexpr auto longest_wakeup_period = 5ms;
constexpr int readings_per_callback_sample = 4;

std::uint64_t growth(std::uint64_t before, std::uint64_t after) { return after - std::min(before, after); }

bool are_many(std::uint64_t wakeups, trace::Duration length) {
  return wakeups >= static_cast<std::uint64_t>(length / longest_wakeup_period);
}

}  // namespace

void WakeupMonitor::update(Counts counts, bool has_requests, Instant now) {
  if (has_requests) ++span_.readings_with_requests;
  if (++span_.readings % readings_per_callback_sample == 0) sample_callback();
  if (now - span_.began < wakeup_span) return;

  const Span span = std::exchange(span_, {now, counts});
  const Counts during{growth(span.counts.iterations, counts.iterations),
                      growth(span.counts.ready, counts.ready)};
  if (!are_many(during.iterations, now - span.began)) return;
  const std::uint64_t without_io = growth(during.ready, during.iterations);
  span_.samples_timer = are_many(without_io, now - span.began);
  if (3 * span.readings_with_requests >= span.readings) span_.others = read_other_threads();
  if (!report_timer(span, without_io, now)) span_.samples_job = report_jobs(span, during, now);
}

void WakeupMonitor::sample_callback() {
  if (const auto timer = span_.samples_timer ? context_.reader().next_timer() : std::nullopt) {
    TimerSightings& sightings = span_.timers[timer->callback];
    sightings = {sightings.count + 1, std::max(sightings.delay, timer->delay)};
  }
  if (const Address callback = span_.samples_job ? context_.reader().newest_job_callback() : Address{})
    ++span_.jobs[callback];
}

void WakeupMonitor::send(trace::LoopWoken woken, Address callback, Instant now) {
  context_.session.namer.add(
      {context_.loop, now, context_.thread, 0,
       [=](LoopReader& reader) { return callback ? reader.read_callback(callback) : StackReading{}; },
       [woken = std::move(woken)](const StackReading& reading) {
         return trace::LoopWoken{woken.span, woken.wakeups, woken.waker, reading.stack()};
       }});
}

bool WakeupMonitor::report_timer(const Span& span, std::uint64_t without_io, Instant now) {
  const auto most =
      std::ranges::max_element(span.timers, {}, [](const auto& entry) { return entry.second.count; });
  if (most == span.timers.end() || most->second.count < 2) return false;
  const trace::Duration length = now - span.began;
  const auto most_firings =
      static_cast<std::uint64_t>(length / std::max<trace::Duration>(most->second.delay, 1ms));
  // A loop that goes round far more often than the timer can fire has something else to keep it awake.
  const std::uint64_t wakeups = std::min(without_io, most_firings);
  if (!are_many(wakeups, length) || without_io > 3 * most_firings) return false;
  send({length, wakeups, trace::Waker::timer}, most->first, now);
  return true;
}

std::optional<WakeupMonitor::OtherThreads> WakeupMonitor::read_other_threads() const {
  const auto own = context_.process.io_counts_of(context_.thread.tid);
  const auto own_time = context_.process.cpu_times_of(context_.thread.tid);
  const auto all = context_.process.io_counts();
  const auto all_time = context_.process.cpu_time();
  if (!own || !own_time || !all || !all_time) return std::nullopt;
  return OtherThreads{{growth(own->bytes, all->bytes), growth(own->writes, all->writes)},
                      *all_time - own_time->running};
}

/// A pool thread wakes the loop by writing eight bytes to an eventfd. If the jobs move no data, that is all
/// the I/O that the pool does, and so it counts the wake-ups too.
bool WakeupMonitor::report_jobs(const Span& span, const Counts& during, Instant now) {
  constexpr std::uint64_t wakeup_bytes = 8;
  constexpr auto most_cpu_for_empty_job = 200us;
  if (!span.others || !span_.others) return false;
  const std::uint64_t wakeups = growth(span.others->io.bytes, span_.others->io.bytes) / wakeup_bytes;
  const std::uint64_t writes = growth(span.others->io.writes, span_.others->io.writes);
  const trace::Duration cpu_time = span_.others->cpu_time - span.others->cpu_time;
  // The loop goes on while the counts are read, so they agree only roughly.
  const bool move_no_data = wakeups <= writes + writes / 10;
  // A server that runs one such job for each request is woken by its clients too.
  const bool are_nearly_all = 5 * wakeups >= 4 * during.ready && wakeups <= 2 * during.iterations;
  if (!are_many(wakeups, now - span.began) || !move_no_data || !are_nearly_all ||
      cpu_time / wakeups > most_cpu_for_empty_job)
    return false;
  const auto most = std::ranges::max_element(span.jobs, {}, [](const auto& entry) { return entry.second; });
  const bool is_known = most != span.jobs.end() && most->second >= 2;
  send({now - span.began, wakeups, trace::Waker::empty_jobs}, is_known ? most->first : Address{}, now);
  return true;
}

}  // namespace loopscope::probes
