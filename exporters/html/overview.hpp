#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exporters/html/series.hpp"
#include "trace/analysis/timeline/timeline.hpp"

namespace loopscope::exporters::html {

/// A timeline of any length in bounded memory: figures in bins that widen as it grows, and its longest
/// slices.
class Overview final : public trace::TimelineSink, public trace::EventSink {
 public:
  static constexpr std::size_t most_bins = 16384;
  static constexpr std::size_t most_cells = std::size_t{2} << 20;
  static constexpr std::size_t most_lanes = 4096;
  static constexpr std::size_t most_spans = 100'000;
  static constexpr std::size_t most_names = 2048;
  static constexpr std::size_t most_losses = 1000;

  struct Level {
    double value = 0;
    trace::Time since{};
  };

  /// A loop, a pool thread, or with tid 0 a pool.
  struct Lane {
    trace::TrackKind kind = trace::TrackKind::other;
    /// Nanoseconds, by phase, or "jobs", or "sampled" and its busy part, "estimated".
    std::map<std::string_view, Series> times;
    std::map<std::string_view, Series> peaks;  ///< by counter, or "delay"
    std::map<std::string_view, Level> levels;
    std::optional<trace::Time> unpolled_since;

    std::size_t cells() const;
  };

  struct Span {
    trace::Time begin{};
    trace::Duration length{};
    trace::ThreadId track;
    trace::SliceKind kind{};
    std::uint32_t name = 0;
    std::optional<trace::Duration> waited;
  };

  explicit Overview(trace::Window window) : window_(window) {}

  /// For what slices do not show: polls within one phase, and the shares of a sampled span.
  void on_event(const trace::Event& event) override;
  void on_process(std::int32_t /*pid*/, std::string_view /*name*/) override {}
  void on_track(trace::ThreadId track, trace::TrackKind kind, std::string_view name) override;
  void on_slice(trace::ThreadId track, const trace::Slice& slice) override;
  void on_counter(trace::ThreadId owner, std::string_view name, trace::Time time, double value) override;
  void on_loss(trace::Time time, const trace::Lost& lost) override;
  /// Call it after the timeline's own.
  void finish();

  /// Doubles the width of the bins.
  void coarsen();
  /// Keeps the longest `count` spans.
  void limit_spans(std::size_t count);

  trace::Window window() const { return window_; }
  trace::Duration bin_width() const { return trace::Duration(std::int64_t{1} << bin_bits_); }
  const std::map<trace::ThreadId, Lane>& lanes() const { return lanes_; }
  const std::vector<Span>& spans() const { return spans_; }
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<trace::Time>& losses() const { return losses_; }
  /// No span that was left out is longer.
  trace::Duration longest_left_out() const { return longest_left_out_; }

 private:
  Lane* lane_of(trace::ThreadId track);
  std::uint32_t number_of(const trace::Slice& slice);
  void keep_if_long(trace::ThreadId track, const trace::Slice& slice);

  template <class ValueOf>
  void spread(Series& series, trace::Time begin, trace::Time end, const ValueOf& value_of);
  void add_time(Series& series, trace::Time begin, trace::Time end, double share);
  void add_level(Lane& lane, std::string_view name, Level level, trace::Time until);

  void on_phase(Lane& loop, trace::Phase phase);
  void on_sample(Lane& loop, const trace::LoopSampled& sample);
  void end_delay(Lane& loop, trace::Time time);

  trace::Window window_;
  trace::Time now_{};
  unsigned bin_bits_ = 10;
  std::size_t cells_ = 0;
  std::map<trace::ThreadId, Lane> lanes_;
  std::vector<Span> spans_;  ///< a heap with the shortest on top
  trace::Duration longest_left_out_{};
  std::vector<std::string> names_;
  std::map<std::string, std::uint32_t, std::less<>> name_numbers_;
  std::vector<trace::Time> losses_;
};

}  // namespace loopscope::exporters::html
