#include "exporters/html/overview.hpp"

#include <utility>

namespace loopscope::exporters::html {
namespace {

using namespace trace;

constexpr std::size_t longest_span_name = 200;

Series& peaks_of(Overview::Lane& lane, std::string_view name) {
  Series& series = lane.peaks[name];
  series.keeps_peaks = true;
  return series;
}

}  // namespace

/// Gives each bin that the stretch touches `value_of(begin, end)` of its part.
template <class ValueOf>
void Overview::spread(Series& series, Time begin, Time end, const ValueOf& value_of) {
  begin = std::max(begin, window_.from);
  end = std::min(end, window_.to);
  if (begin >= end) return;
  const auto bin_of = [&](Time time) {
    return static_cast<std::size_t>((time - window_.from).count() >> bin_bits_);
  };
  while (bin_of(end) >= most_bins || cells_ > most_cells) coarsen();
  for (std::size_t bin = bin_of(begin); begin < end; ++bin) {
    const Time next = std::min(end, window_.from + bin_width() * static_cast<Duration::rep>(bin + 1));
    cells_ += series.add(bin, value_of(begin, next));
    begin = next;
  }
}

void Overview::add_time(Series& series, Time begin, Time end, double share) {
  spread(series, begin, end,
         [=](Time from, Time to) { return static_cast<double>((to - from).count()) * share; });
}

void Overview::add_level(Lane& lane, std::string_view name, Level level, Time until) {
  Series& series = peaks_of(lane, name);
  if (level.value <= 0) return;
  spread(series, level.since, std::max(until, level.since + Duration(1)),
         [&](Time, Time) { return level.value; });
}

std::size_t Overview::Lane::cells() const {
  std::size_t count = 0;
  for (const auto& [name, series] : times) count += series.cells.size();
  for (const auto& [name, series] : peaks) count += series.cells.size();
  return count;
}

void Overview::coarsen() {
  ++bin_bits_;
  cells_ = 0;
  for (auto& [id, lane] : lanes_) {
    for (auto& [name, series] : lane.times) series.coarsen();
    for (auto& [name, series] : lane.peaks) series.coarsen();
    cells_ += lane.cells();
  }
}

Overview::Lane* Overview::lane_of(ThreadId track) {
  if (const auto known = lanes_.find(track); known != lanes_.end()) return &known->second;
  return lanes_.size() < most_lanes ? &lanes_[track] : nullptr;
}

void Overview::on_event(const Event& event) {
  now_ = std::max(now_, event.time);
  const auto with_loop = [&](const auto& action) {
    if (Lane* loop = lane_of(event.thread)) action(*loop);
  };
  const Payload& payload = event.payload;
  if (const auto* began = std::get_if<PhaseBegan>(&payload)) {
    with_loop([&](Lane& loop) { on_phase(loop, began->phase); });
  } else if (std::holds_alternative<Polled>(payload)) {
    with_loop([&](Lane& loop) { on_phase(loop, Phase::poll); });
  } else if (const auto* sample = std::get_if<LoopSampled>(&payload)) {
    with_loop([&](Lane& loop) { on_sample(loop, *sample); });
  } else if (const auto* found = std::get_if<LoopFound>(&payload); found != nullptr && found->phase) {
    with_loop([&](Lane& loop) { on_phase(loop, *found->phase); });
  } else if (std::holds_alternative<LoopEnded>(payload)) {
    with_loop([&](Lane& loop) { end_delay(loop, now_); });
  } else if (const auto* lost = std::get_if<Lost>(&payload); lost != nullptr && lost->what == Loss::events) {
    for (auto& [id, lane] : lanes_) lane.unpolled_since.reset();
  } else if (std::holds_alternative<ProcessEnded>(payload)) {
    auto lane = lanes_.lower_bound({event.thread.pid, INT32_MIN});
    for (; lane != lanes_.end() && lane->first.pid == event.thread.pid; ++lane) end_delay(lane->second, now_);
  }
}

void Overview::on_phase(Lane& loop, Phase phase) {
  const bool is_running = phase != Phase::poll_wait && phase != Phase::startup && phase != Phase::outside;
  if (!is_running || phase == Phase::poll) end_delay(loop, now_);
  if (is_running && !loop.unpolled_since) loop.unpolled_since = now_;
}

void Overview::on_sample(Lane& loop, const LoopSampled& sample) {
  if (sample.span <= Duration::zero()) return;
  const Time begin = now_ - sample.span;
  const double waiting = std::clamp(std::chrono::duration<double>(sample.waiting) / sample.span, 0.0, 1.0);
  add_time(loop.times["sampled"], begin, now_, 1);
  add_time(loop.times["estimated"], begin, now_, 1 - waiting);
  add_time(loop.times[name_of(Phase::poll_wait)], begin, now_, waiting);
  if (sample.polled || sample.phase == Phase::startup || sample.phase == Phase::outside) {
    end_delay(loop, begin);
  } else if (!loop.unpolled_since) {
    loop.unpolled_since = begin;
  }
}

/// The delay at an instant is how long an event that came then had to wait for the next poll.
void Overview::end_delay(Lane& loop, Time time) {
  const auto since = std::exchange(loop.unpolled_since, std::nullopt);
  if (!since) return;
  spread(peaks_of(loop, "delay"), *since, time,
         [&](Time from, Time) { return std::chrono::duration<double, std::milli>(time - from).count(); });
}

void Overview::on_track(ThreadId track, TrackKind kind, std::string_view /*name*/) {
  if (Lane* lane = kind == TrackKind::findings ? nullptr : lane_of(track)) lane->kind = kind;
}

void Overview::on_slice(ThreadId track, const Slice& slice) {
  const auto lane = lanes_.find(track);
  if (lane == lanes_.end() || slice.kind == SliceKind::submission) return;
  if (slice.kind == SliceKind::phase) {
    const std::string_view phase = *std::ranges::find(phase_names, slice.name);
    add_time(lane->second.times[phase], slice.begin, slice.end, 1);
  }
  if (slice.kind == SliceKind::job) add_time(lane->second.times["jobs"], slice.begin, slice.end, 1);
  // Waiting is drawn as a gap, and its slices would be the longest of most recordings.
  const bool is_waiting = slice.kind <= SliceKind::phase && slice.name.starts_with(name_of(Phase::poll_wait));
  // A slice would draw a stretch that was only partly busy as solid. The bins have its share.
  if (!is_waiting && !slice.busy) keep_if_long(track, slice);
}

void Overview::keep_if_long(ThreadId track, const Slice& slice) {
  const Duration length = slice.end - slice.begin;
  if (length <= longest_left_out_) return;
  spans_.push_back({slice.begin, length, track, slice.kind, number_of(slice), slice.waited});
  std::ranges::push_heap(spans_, std::greater{}, &Span::length);
  limit_spans(most_spans);
}

void Overview::limit_spans(std::size_t count) {
  while (spans_.size() > count) {
    longest_left_out_ = std::max(longest_left_out_, spans_.front().length);
    std::ranges::pop_heap(spans_, std::greater{}, &Span::length);
    spans_.pop_back();
  }
}

std::uint32_t Overview::number_of(const Slice& slice) {
  std::string_view name = std::string_view(slice.name).substr(0, longest_span_name);
  const bool is_ours = slice.kind <= SliceKind::phase;
  if (!is_ours && names_.size() >= most_names && !name_numbers_.contains(name)) name = name_of(slice.kind);
  if (const auto known = name_numbers_.find(name); known != name_numbers_.end()) return known->second;
  names_.emplace_back(name);
  return name_numbers_.emplace(name, names_.size() - 1).first->second;
}

void Overview::on_counter(ThreadId owner, std::string_view name, Time time, double value) {
  Lane* lane = name == busy_counter ? nullptr : lane_of(owner);
  if (lane == nullptr) return;
  const Level next{value, time};
  // A timer was late at one instant. A depth holds until the next reading.
  if (name == timer_delay_counter) return add_level(*lane, name, next, time);
  add_level(*lane, name, std::exchange(lane->levels[name], next), time);
}

void Overview::on_loss(Time time, const Lost& lost) {
  if (lost.what != Loss::events) return;
  if (losses_.size() < most_losses) losses_.push_back(time);
}

void Overview::finish() {
  for (auto& [id, lane] : lanes_) {
    end_delay(lane, now_);
    for (const auto& [name, level] : lane.levels) add_level(lane, name, level, now_);
  }
  window_.to = std::clamp(now_, window_.from, window_.to);
}

}  // namespace loopscope::exporters::html
