#include "loopcore/recorder/translator.hpp"

#include <unistd.h>

#include <algorithm>

#include "loopcore/recorder/own_process.hpp"

namespace loopcore::recording {
namespace {

constexpr auto heartbeat_interval = 5 * sample_interval;
/// For each kind of job.
constexpr auto origin_interval = sample_interval;

}  // namespace

Translator::Translator(trace::EventSink& sink, std::uint64_t origin_ns)
    : sink_(sink), origin_ns_(origin_ns), pid_(getpid()) {}

// A thread that was preempted between reading the clock and writing a record delivers it out of order.
void Translator::advance(std::uint64_t time_ns) { now_ = std::max(now_, time_between(origin_ns_, time_ns)); }

void Translator::send(std::int32_t tid, trace::Payload payload) {
  sink_.on_event({now_, {pid_, tid}, std::move(payload)});
}

void Translator::begin(trace::Duration stall_threshold, const std::vector<journal::LoopView>& loops) {
  const auto unix_time = std::chrono::system_clock::now().time_since_epoch();
  sink_.on_event({now_, {}, trace::RecordingBegan{unix_time, stall_threshold, "recorder"}});
  send(0, trace::ProcessFound{own_command_line(), "loopcore", LOOPCORE_VERSION});
  send(0, trace::DetailChanged{trace::Detail::callbacks});
  find_loops(loops);
}

void Translator::end(std::uint64_t time_ns) {
  advance(time_ns);
  sink_.on_event({now_, {}, trace::RecordingEnded{}});
}

void Translator::find_loops(const std::vector<journal::LoopView>& loops) {
  std::erase_if(loops_, [&](const auto& known) {
    const bool is_gone = std::ranges::none_of(loops, [&](const journal::LoopView& view) {
      return view.status.tid == known.first && view.id == known.second.id;
    });
    if (is_gone) send(known.first, trace::LoopEnded{});
    return is_gone;
  });
  for (const journal::LoopView& view : loops) {
    const trace::Phase phase = view.status.phase;
    const bool is_held = phase != trace::Phase::poll_wait && phase != trace::Phase::outside;
    const trace::Duration since_poll = time_between(view.status.last_poll_ns, origin_ns_ + now_.count());
    announce(view.status.tid, view.id, phase, is_held ? since_poll : trace::Duration{});
  }
}

void Translator::announce(std::int32_t tid, std::uint64_t id, trace::Phase phase, trace::Duration held_for) {
  loops_[tid].id = id;
  send(tid, trace::LoopFound{tid == pid_ ? "main" : "worker", phase, held_for});
}

void Translator::add(const Entry& entry) {
  using journal::Marker;
  const auto& [record, tid, dropped] = entry;
  advance(record.time_ns);
  if (dropped != 0) return sink_.on_event({now_, {}, trace::Lost{trace::Loss::events, dropped}});
  if (record.marker == Marker::job_start) return send(tid, trace::JobStarted{record.first});
  if (record.marker == Marker::job_finish) return send(tid, trace::JobFinished{});
  if (const auto loop = loops_.find(tid); loop != loops_.end()) return add_to_loop(tid, loop->second, record);
  if (record.marker == Marker::loop_made) announce(tid, record.first, trace::Phase::startup, {});
}

void Translator::add_to_loop(std::int32_t tid, KnownLoop& loop, const journal::Record& record) {
  using journal::Marker;
  switch (record.marker) {
    case Marker::phase: {
      const auto phase = static_cast<trace::Phase>(record.first);
      // LoopFound has begun the startup.
      if (phase != trace::Phase::startup) send(tid, trace::PhaseBegan{phase});
      if (phase == trace::Phase::idle) send(tid, trace::IterationBegan{});
      return;
    }
    case Marker::polled:
      return send(tid, trace::Polled{static_cast<std::uint32_t>(record.first)});
    case Marker::timer:
      return send(tid, trace::TimerFired{trace::Duration(record.first)});
    case Marker::depth: {
      const auto queue = static_cast<trace::Queue>(record.second);
      if (queue == trace::Queue::immediate) loop.runs_immediates = record.first != 0;
      return send_depth(tid, loop, {queue, record.first});
    }
    case Marker::callback:
      return send_callback(tid, record);
    case Marker::callback_end:
      return send(tid, trace::CallbackEnded{});
    case Marker::drain:
      return send(tid, trace::DrainBegan{static_cast<trace::Queue>(record.first)});
    case Marker::drain_end:
      return send(tid, trace::DrainEnded{});
    case Marker::job_submit:
      loop.last_job_kind = journal::text_of(record.third);
      return send(tid,
                  trace::JobSubmitted{record.first, std::string(loop.last_job_kind), record.second != 0});
    case Marker::job_origin:
      return send_origin(tid, std::exchange(loop.last_job_kind, {}), record);
    case Marker::job_callback:
      return send(tid, trace::JobCallbackBegan{record.first});
    case Marker::job_callback_end:
      return send(tid, trace::JobCallbackEnded{});
    case Marker::loop_destroyed:
      loops_.erase(tid);
      return send(tid, trace::LoopEnded{});
    case Marker::run:
    case Marker::loop_made:
    case Marker::job_start:
    case Marker::job_finish:
      return;
  }
}

void Translator::send_depth(std::int32_t tid, KnownLoop& loop, trace::QueueDepth reading) {
  auto& known = loop.depths.at(static_cast<std::size_t>(reading.queue));
  if (std::exchange(known, reading.depth) != reading.depth) send(tid, reading);
}

void Translator::send_callback(std::int32_t tid, const journal::Record& record) {
  const auto [place, is_new] = callbacks_.try_emplace({record.first, record.second, record.third});
  trace::Event& event = place->second;
  if (is_new) {
    event.payload = trace::CallbackBegan{trace::loopcore_abi::callback_name(
        journal::text_of(record.third), journal::text_of(record.second), record.first)};
  }
  event.time = now_;
  event.thread = {pid_, tid};
  sink_.on_event(event);
}

void Translator::send_origin(std::int32_t tid, std::string_view kind, const journal::Record& record) {
  trace::Time& next = next_origin_[kind];
  if (kind.empty() || now_ < next) return;
  next = now_ + origin_interval;
  send(tid, trace::JobOrigin{std::string(kind), stack_at(journal::text_of(record.third),
                                                         journal::text_of(record.second), record.first)});
}

void Translator::add(Snapshot& snapshot) {
  advance(snapshot.time_ns);
  if (snapshot.follows_gap) find_loops(snapshot.loops);
  for (const journal::LoopView& view : snapshot.loops) {
    const auto loop = loops_.find(view.status.tid);
    if (loop == loops_.end()) continue;
    // Markers give a depth only as its phase comes up, which in a stall is never.
    for (std::size_t queue = 0; queue < view.status.depths.size(); ++queue)
      send_depth(loop->first, loop->second, {static_cast<trace::Queue>(queue), view.status.depths[queue]});
  }
  for (auto& [tid, payload] : snapshot.observations) {
    const auto loop = loops_.find(tid);
    if (tid != 0 && loop == loops_.end()) continue;
    // An immediate that runs is off its queue, so the watchdog can miss a chain of them every time.
    auto* awake = std::get_if<trace::LoopAwake>(&payload);
    if (awake && awake->cause.empty() && loop->second.runs_immediates) awake->cause = "a pending immediate";
    send(tid, std::move(payload));
  }
  if (now_ < next_heartbeat_) return;
  next_heartbeat_ = now_ + heartbeat_interval;
  sink_.on_event({now_, {}, trace::Heartbeat{}});
}

}  // namespace loopcore::recording
