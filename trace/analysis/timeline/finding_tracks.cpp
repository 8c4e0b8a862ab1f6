#include "trace/analysis/timeline/finding_tracks.hpp"

#include "trace/analysis/timeline/frame_slices.hpp"

namespace loopscope::trace {
namespace {

Stack stack_at(const Profile& profile, std::uint32_t node) {
  Stack stack;
  for (; node != 0; node = profile.nodes[node].parent)
    stack.push_back(profile.functions[profile.nodes[node].function]);
  return stack;
}

/// Each sample lasts until the next, unless that is so late that the thread must have been elsewhere.
void draw_samples(Track& track, const Profile& profile, Time begin, Time end) {
  FrameSlices frames(track);
  Time reach{};
  for (const Profile::Moment& moment : profile.moments) {
    if (moment.time >= end) break;
    if (moment.time + moment.length <= begin) continue;
    if (moment.time > reach) frames.show({}, reach);
    frames.show(stack_at(profile, moment.node), moment.time);
    reach = moment.time + 2 * moment.length;
  }
  frames.show({}, std::min(reach, end));
}

}  // namespace

// Findings overlap without nesting, so each takes the first of its process's lanes that is free.
void lay_out_findings(std::span<const Finding> findings, Window window, TimelineSink& sink) {
  std::map<std::int32_t, std::vector<Track>> lanes_by_pid;
  std::int32_t next_tid = Timeline::first_findings_tid;
  for (const Finding& finding : findings) {
    const Time begin = std::max(finding.start, window.from);
    const Time end = std::min(finding.start + finding.duration, window.to);
    std::vector<Track>& lanes = lanes_by_pid[finding.thread.pid];
    auto lane = std::ranges::find_if(lanes, [&](const Track& track) { return track.free_from() <= begin; });
    Track& track = lane != lanes.end()
                       ? *lane
                       : lanes.emplace_back(sink, ThreadId{finding.thread.pid, next_tid++}, begin);
    if (!track.kind()) track.name(TrackKind::findings, "findings");
    track.open({.kind = SliceKind::finding,
                .name = std::string(name_of(finding.kind)),
                .begin = begin,
                .unfinished = finding.ongoing || end == window.to,
                .finding = &finding});
    if (finding.profile) draw_samples(track, *finding.profile, begin, end);
    track.close(SliceKind::finding, end);
  }
}

}  // namespace loopscope::trace
