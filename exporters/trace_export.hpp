// What the Chrome and Perfetto traces share, so that they hold the same.
#pragma once

#include <fmt/core.h>

#include "exporters/exporter.hpp"
#include "exporters/text/words.hpp"
#include "trace/analysis/analysis.hpp"
#include "trace/analysis/timeline/sample_tracks.hpp"
#include "trace/analysis/timeline/timeline.hpp"
#include "trace/byte_sink.hpp"

namespace loopscope::exporters {

/// A writer gathers this much before it passes it on.
inline constexpr std::size_t piece_bytes = std::size_t{256} * 1024;

/// `Writer` is a TimelineSink that can also `finish`.
template <class Writer>
class TraceExport final : public Exporter {
 public:
  TraceExport(trace::ByteSink& output, trace::Window window)
      : writer_(output), timeline_(writer_, window), samples_(writer_, window), analysis_({}, window) {}

  void on_event(const trace::Event& event) override {
    timeline_.on_event(event);
    samples_.on_event(event);
    analysis_.on_event(event);
  }

  void finish() override {
    const trace::Report report = analysis_.report();
    timeline_.finish(report.findings);
    samples_.finish();
    writer_.finish(report, timeline_.jobs_not_followed());
  }

 private:
  Writer writer_;
  trace::Timeline timeline_;
  trace::SampleTracks samples_;
  trace::Analysis analysis_;
};

/// Calls `put(name, value)` with a bool, a std::int64_t, a string_view, or a Duration to give in
/// microseconds.
template <class Put>
void for_each_argument(const trace::Slice& slice, const Put& put) {
  if (const trace::Frame* function = slice.function) {
    put("file", std::string_view(function->file));
    put("line", std::int64_t{function->line});
    return;
  }
  if (!slice.unfinished && !slice.waited && slice.finding == nullptr) return;
  put("unfinished", slice.unfinished);
  if (slice.waited) put("waited_us", *slice.waited);
  if (const trace::Finding* finding = slice.finding) {
    put("tid", std::int64_t{finding->thread.tid});
    put("estimated", finding->estimated);
    put("summary", std::string_view(finding->summary));
    put("advice", std::string_view(finding->advice));
    if (finding->culprit) put("culprit", std::string_view(frame_text(finding->culprit->frame)));
    if (finding->request) put("request", std::string_view(request_text(*finding->request)));
    if (finding->phase) put("phase", name_of(*finding->phase));
  }
}

/// What a trace holds, by the count of Perfetto's tables, so that a reader can tell that it has all of it.
struct Tally {
  std::uint64_t slices = 0;  ///< instants included
  std::uint64_t flows = 0;
};

/// Calls `put(name, count)` for each count in a trace's metadata.
template <class Put>
void for_each_count(const trace::Report& report, Tally tally, std::uint64_t jobs_not_followed,
                    const Put& put) {
  put("slices", tally.slices);
  put("flows", tally.flows);
  for (std::size_t index = 0; index < trace::loss_names.size(); ++index)
    put(fmt::format("lost_{}", trace::loss_names[index]), report.losses[static_cast<trace::Loss>(index)]);
  put("jobs_not_followed", jobs_not_followed);
  put("findings_dropped", report.findings_dropped);
  put("sample_rate", report.sample_rate);
}

/// Counters belong to a process, so a loop's carry its tid in their name.
inline std::string counter_group(trace::ThreadId owner) {
  return owner.tid == 0 ? "pool" : "loop " + std::to_string(owner.tid);
}

inline std::string loss_label(const trace::Lost& lost) { return fmt::format("lost {}", name_of(lost.what)); }

}  // namespace loopscope::exporters
