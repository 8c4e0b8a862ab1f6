#pragma once

#include <map>

#include "trace/analysis/timeline/frame_slices.hpp"

namespace loopscope::trace {

/// Draws each loop's stack samples on a track of their own. Holds only the latest stack of each.
class SampleTracks final : public EventSink {
 public:
  /// Above the tids of the kernel and of the findings' tracks.
  static constexpr std::int32_t first_tid = 2 * Timeline::first_findings_tid;
  /// Perfetto drops slices that are nested more than 512 deep.
  static constexpr std::size_t most_frames = 510;

  /// Draws the samples that were taken in `window`, cut at its edges.
  explicit SampleTracks(TimelineSink& sink, Window window = {}) : sink_(sink), window_(window) {}

  void on_event(const Event& event) override;
  /// Ends what is still open. Call it once, last.
  void finish();

 private:
  struct Lane {
    Lane(TimelineSink& sink, ThreadId id, Time from) : track(sink, id, from), end(from) {}

    Track track;
    FrameSlices frames{track};
    Time end;  ///< of the latest sample
  };
  using Lanes = std::map<ThreadId, Lane>;

  void draw(ThreadId loop, Time taken, const StackSample& sample);
  void retire(Lanes::iterator first, Lanes::iterator last);

  TimelineSink& sink_;
  Window window_;
  Lanes lanes_;
  std::int32_t next_tid_ = first_tid;
};

}  // namespace loopscope::trace
