#include "trace/analysis/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "trace/analysis/state/process_state.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

/// For a recording that is cut short before it names its own.
constexpr Duration default_stall_threshold = 100ms;
/// How often, in the recording's time, silent loops and pools are checked for new findings.
constexpr Duration check_interval = 1ms;
constexpr std::size_t max_notes = 100;
constexpr std::size_t max_processes = 4096;
/// Of loops, of processes and of pools that have ended, the first this many are reported.
constexpr std::size_t max_ended = 1024;

template <class T>
concept LoopEvent = requires(LoopState& loop, const T& event) {
  loop.on(Time{}, event);
};
template <class T>
concept PoolEvent = requires(PoolState& pool, const T& event) {
  pool.on(ThreadId{}, event);
};
template <class T>
concept ProcessEvent = requires(ProcessState& process, const T& event) {
  process.on(Time{}, event);
};

template <class T>
void drop_excess(std::vector<T>& list, std::uint64_t& dropped) {
  if (list.size() <= max_ended) return;
  dropped += list.size() - max_ended;
  list.resize(max_ended);
}

std::vector<std::string> with_loss_notes(const Losses& losses, const std::vector<std::string>& notes) {
  std::vector<std::string> all = losses.notes();
  all.insert(all.end(), notes.begin(), notes.end());
  return all;
}

void note_drops(Report& report, std::uint64_t count, std::string_view what) {
  if (count > 0)
    report.notes.push_back(fmt::format("To bound memory, the analysis left out {} {}.", count, what));
}

}  // namespace

struct Analysis::State {
  State(Listener listener, Window wanted)
      : window(wanted),
        next_edge(window.from > 0ns ? window.from : window.to),
        findings(std::move(listener), window) {
    settled.stall_threshold = default_stall_threshold;
  }

  void on(ThreadId /*thread*/, const RecordingBegan& event) {
    settled.unix_time = event.unix_time;
    settled.source = event.source;
    settled.sample_rate = event.sample_rate;
    if (event.stall_threshold > 0ns) settled.stall_threshold = bounded(event.stall_threshold);
  }

  void on(ThreadId /*thread*/, const RecordingEnded& /*event*/) {
    for (auto& [pid, process] : processes) process.cut_off(now);
    settled.complete = true;
  }

  void on(ThreadId /*thread*/, const Lost& event) {
    if (settled.losses.add(event, settled.stall_threshold) && note_listener) note_listener(loss_note(event));
    if (event.what != Loss::events) return;
    for (auto& [pid, process] : processes) process.lose_events();
  }

  void on(ThreadId /*thread*/, const Note& event) {
    auto& notes = settled.notes;
    if (std::find(notes.begin(), notes.end(), event.text) != notes.end()) return;
    // The latest is always kept, since it may say that the recording is damaged.
    if (notes.size() == max_notes) {
      notes.pop_back();
      ++notes_dropped;
    }
    notes.push_back(event.text);
  }

  void on(ThreadId thread, const ProcessEnded& event) {
    unsettled.erase(thread.pid);
    auto process = processes.extract(thread.pid);
    if (!process) return;
    process.mapped().end(now, event);
    if (!findings.keeps_past) return;
    process.mapped().add_to(settled, now);
    jobs_dropped += process.mapped().jobs_dropped();
    drop_excess(settled.processes, parts_dropped);
    drop_excess(settled.pools, parts_dropped);
    drop_excess(settled.loops, parts_dropped);
  }

  void on(ThreadId thread, const LoopFound& event) {
    ProcessState* process = add_process(thread.pid);
    if (process == nullptr) return;
    if (LoopState* loop = process->add_loop(now, thread, event)) {
      loop->on(now, event);
    } else {
      leave_out();
    }
  }

  void on(ThreadId thread, const LoopEnded& /*event*/) {
    ProcessState* process = find_process(thread.pid);
    if (process == nullptr) return;
    auto loop = process->end_loop(now, thread.tid);
    if (loop && findings.keeps_past) settled.loops.push_back(std::move(*loop));
    drop_excess(settled.loops, parts_dropped);
  }

  template <class T>
  void on(ThreadId thread, const T& event) {
    if constexpr (ProcessEvent<T>) {
      if (ProcessState* process = add_process(thread.pid)) process->on(now, event);
    } else if constexpr (PoolEvent<T>) {
      if (ProcessState* process = find_process(thread.pid)) process->on_pool(now, thread, event);
    } else if constexpr (LoopEvent<T>) {
      ProcessState* process = find_process(thread.pid);
      if (LoopState* loop = process != nullptr ? process->find_loop(thread.tid) : nullptr)
        loop->on(now, event);
    } else {
      static_assert(std::is_same_v<T, Heartbeat> || std::is_same_v<T, JobCallbackEnded>,
                    "every other payload needs a handler");
    }
  }

  void leave_out() {
    on({}, Lost{Loss::readings, 1, "there are more processes or loops than can be analysed. Trace fewer."});
  }

  void advance() {
    for (auto each = unsettled.begin(); each != unsettled.end();) {
      each->second->advance(now);
      each = each->second->is_settled() ? unsettled.erase(each) : std::next(each);
    }
  }

  /// For an event of the process's.
  ProcessState* find_process(std::int32_t pid) {
    const auto known = processes.find(pid);
    if (known == processes.end()) return nullptr;
    unsettled.try_emplace(pid, &known->second);
    return &known->second;
  }

  ProcessState* add_process(std::int32_t pid) {
    if (ProcessState* known = find_process(pid)) return known;
    if (processes.size() == max_processes) {
      leave_out();
      return nullptr;
    }
    const auto note = [this](const std::string& text) {
      on({}, Note{text});
      if (note_listener) note_listener(text);
    };
    const bool keeps_profile = settled.sample_rate > 0 && findings.keeps_past;
    processes.try_emplace(
        pid, Context{settled.stall_threshold, findings, pid, now, keeps_profile, note, settled.unix_time});
    return find_process(pid);
  }

  void cross_edge() {
    if (next_edge == window.to) {
      at_window_end = report_at(window.to);
      next_edge = Time::max();
      return;
    }
    settled.losses.restart();
    settled.processes.clear();
    settled.loops.clear();
    settled.pools.clear();
    for (auto& [pid, process] : processes) process.restart_figures(window.from);
    next_edge = window.to;
  }

  Report report_at(Time time) const {
    Report report = settled;
    report.duration = time;
    for (const auto& [pid, process] : processes) process.add_to(report, time);
    return report;
  }

  void narrow_to_window(Report& report) const {
    if (at_window_end) {
      report.losses = at_window_end->losses;
      report.processes = at_window_end->processes;
      report.loops = at_window_end->loops;
      report.pools = at_window_end->pools;
    }
    const Window covered{std::min(window.from, now), std::min(window.to, now)};
    report.excerpt = {covered, now};
    report.duration = covered.to - covered.from;
    std::erase_if(report.findings,
                  [&](const Finding& finding) { return !window.meets(finding.start, finding.duration); });
  }

  Window window;
  Time next_edge;
  std::optional<Report> at_window_end;
  Report settled;  ///< all that can no longer change
  FindingLog findings;
  std::function<void(const std::string&)> note_listener;
  std::map<std::int32_t, ProcessState> processes;
  std::map<std::int32_t, ProcessState*> unsettled;  ///< of those; most of a host's are idle
  Time now{};
  Time next_check{};
  std::uint64_t notes_dropped = 0;
  std::uint64_t parts_dropped = 0;
  std::uint64_t jobs_dropped = 0;
};

Analysis::Analysis(Listener listener, Window window)
    : state_(std::make_unique<State>(std::move(listener), window)) {}

Analysis::~Analysis() = default;

void Analysis::on_event(const Event& event) {
  State& state = *state_;
  if (state.settled.complete) return;
  state.now = std::max(state.now, bounded(event.time));
  while (state.now >= state.next_edge) state.cross_edge();
  std::visit([&](const auto& payload) { state.on(event.thread, payload); }, event.payload);
  if (state.now < state.next_check || state.settled.complete) return;
  state.next_check = state.now + check_interval;
  state.advance();
}

Report Analysis::report() const {
  const State& state = *state_;
  Report report = state.report_at(state.now);
  if (!state.window.is_everything()) state.narrow_to_window(report);
  std::uint64_t jobs_dropped = state.jobs_dropped;
  for (const auto& [pid, process] : state.processes) jobs_dropped += process.jobs_dropped();
  // A process's main loop leads, whichever ended first.
  const auto order = [](const LoopReport& loop) {
    return std::tuple(loop.thread.pid, loop.thread.tid != loop.thread.pid, loop.thread.tid);
  };
  std::stable_sort(report.loops.begin(), report.loops.end(),
                   [&](const LoopReport& a, const LoopReport& b) { return order(a) < order(b); });
  state.findings.add_to(report);
  report.notes = with_loss_notes(report.losses, report.notes);
  note_drops(report, state.notes_dropped, "notes");
  note_drops(report, state.parts_dropped, "loops, pools or processes");
  note_drops(report, jobs_dropped, "pool jobs' kinds or times");
  return report;
}

void Analysis::forget_the_past() { state_->findings.keeps_past = false; }

void Analysis::listen_for_notes(std::function<void(const std::string&)> listener) {
  state_->note_listener = std::move(listener);
}

Status Analysis::status() const {
  const State& state = *state_;
  Status status{state.now, state.settled.losses, with_loss_notes(state.settled.losses, state.settled.notes)};
  status.unix_time = state.settled.unix_time;
  for (const auto& [pid, process] : state.processes) process.add_to(status);
  std::erase_if(status.ongoing, [](const Finding& finding) { return !finding.ongoing; });
  return status;
}

}  // namespace loopscope::trace
