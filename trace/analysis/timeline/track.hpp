#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "trace/analysis/timeline/timeline.hpp"

namespace loopscope::trace {

/// The open slices of one thread. Whatever it is asked, what it sends keeps the promises of Slice.
class Track {
 public:
  Track(TimelineSink& sink, ThreadId id, Time free_from) : sink_(sink), id_(id), free_from_(free_from) {}

  ThreadId id() const { return id_; }
  Time free_from() const { return free_from_; }
  std::optional<TrackKind> kind() const { return kind_; }

  void name(TrackKind kind, std::string_view name) {
    kind_ = kind;
    name_ = name;
    sink_.on_track(id_, kind, name);
  }

  /// A slice whose `end` is set holds no others, and ends then at the latest. Returns when it began.
  Time open(Slice slice) {
    const SliceKind rivals = slice.kind <= SliceKind::phase ? SliceKind::finding : slice.kind;
    close(rivals, slice.begin);
    if (!open_.empty() && has_end(open_.back())) close(open_.back().kind, slice.begin);
    return push(std::move(slice));
  }

  /// Opens a slice within the innermost, whatever their kinds.
  Time push(Slice slice) {
    slice.begin = std::max(slice.begin, free_from_);
    free_from_ = slice.begin + Duration(1);
    return open_.emplace_back(std::move(slice)).begin;
  }

  void pop(Time time) { close_innermost(time, false); }

  /// Ends the slices of `kind` and of the kinds that it may hold.
  void close(SliceKind kind, Time time) {
    while (!open_.empty() && open_.back().kind >= kind) close_innermost(time, false);
  }

  /// Ends everything, where the events give out.
  void cut(Time time) {
    while (!open_.empty()) close_innermost(time, !has_end(open_.back()));
  }

  Slice* find(SliceKind kind) {
    const auto found = std::ranges::find(open_, kind, &Slice::kind);
    return found == open_.end() ? nullptr : &*found;
  }

  void count(std::string_view name, Time time, double value) {
    auto [entry, is_new] = counters_.try_emplace(name, value);
    if (is_new || std::exchange(entry->second, value) != value) sink_.on_counter(id_, name, time, value);
  }

  /// Viewers draw a counter's last value for ever.
  void zero_counter(std::string_view name, Time time) {
    if (counters_.contains(name)) count(name, time, 0);
  }

  void zero_counters(Time time) {
    for (const auto& [name, value] : counters_) count(name, time, 0);
  }

  /// Makes it as if the track began at `time`, with what is open then. It sends its name and counters again.
  std::span<Slice> restart(Time time) {
    std::erase_if(open_, [&](const Slice& slice) { return has_end(slice) && slice.end <= time; });
    free_from_ = last_event = time;
    for (Slice& slice : open_) slice.begin = free_from_++;
    if (kind_) sink_.on_track(id_, *kind_, name_);
    for (const auto& [name, value] : counters_) {
      if (name != timer_delay_counter) sink_.on_counter(id_, name, time, value);
    }
    counters_.erase(timer_delay_counter);
    return open_;
  }

  Time last_event{};

 private:
  static bool has_end(const Slice& slice) { return slice.end != Time::zero(); }

  void close_innermost(Time time, bool unfinished) {
    Slice& slice = open_.back();
    slice.end =
        std::max({has_end(slice) ? std::min(time, slice.end) : time, free_from_, last_end_ + Duration(1)});
    free_from_ = last_end_ = slice.end;
    slice.unfinished = slice.unfinished || unfinished;
    sink_.on_slice(id_, slice);
    open_.pop_back();
  }

  TimelineSink& sink_;
  ThreadId id_;
  Time free_from_;
  Time last_end_{};
  std::optional<TrackKind> kind_;
  std::string name_;
  std::vector<Slice> open_;
  std::map<std::string_view, double> counters_;
};

}  // namespace loopscope::trace
