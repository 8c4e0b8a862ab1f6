#include "trace/analysis/finding_tracks.hpp"

#include "trace/analysis/track.hpp"

namespace loopscope::trace {
namespace {

/// Each sample lasts until the next, unless that is so late that the thread must have been elsewhere.
void draw_samples(Track& track, const Profile& profile, Time begin, Time end) {
  std::vector<std::uint32_t> open;
  const auto close_down_to = [&](std::size_t depth, Time time) {
    for (; open.size() > depth; open.pop_back()) track.pop(std::min(time, end));
  };
  Time reach{};
  for (const Profile::Moment& moment : profile.moments) {
    if (moment.time >= end) break;
    if (moment.time + moment.length <= begin) continue;
    if (moment.time > reach) close_down_to(0, reach);
    const std::vector<std::uint32_t> path = profile.path_to(moment.node);
    close_down_to(std::ranges::mismatch(open, path).in1 - open.begin(), moment.time);
    while (open.size() < path.size()) {
      const Frame& function = profile.functions[profile.nodes[open.emplace_back(path[open.size()])].function];
      track.push({.kind = SliceKind::frame,
                  .name = std::string(name_of(function)),
                  .begin = moment.time,
                  .function = &function});
    }
    reach = moment.time + 2 * moment.length;
  }
  close_down_to(0, reach);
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
