// Events as tracks of slices, counters and flows, in no particular file format.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "trace/analysis/report.hpp"
#include "trace/event.hpp"

namespace loopscope::trace {

/// In order of nesting: a slice holds only kinds that come after its own.
enum class SliceKind : std::uint8_t {
  finding,
  estimate,
  phase,
  callback,
  job_callback,
  drain,
  job,
  submission,
  frame,  ///< a sampled call; only these hold others of their kind
};
inline constexpr std::array<std::string_view, 9> slice_kind_names{
    "finding", "estimate", "phase", "callback", "job_callback", "drain", "job", "submission", "frame"};
constexpr std::string_view name_of(SliceKind kind) {
  return slice_kind_names.at(static_cast<std::size_t>(kind));
}

/// In the order in which a viewer should list them.
enum class TrackKind : std::uint8_t { findings, loop, samples, pool, other };

/// A slice's place in the chain of one job: submission, run, completion callback.
struct Flow {
  std::uint64_t id = 0;  ///< serial, from 1
  bool in = false;       ///< an arrow arrives, from a slice that began strictly earlier
  bool out = false;      ///< an arrow may leave
};

/// Slices of a track nest or are disjoint. None is empty, and no two begin or end together: times move by a
/// few nanoseconds to keep that so. Readers sort ties in different ways, and some round a duration down.
struct Slice {
  SliceKind kind = SliceKind::phase;
  std::string name;
  Time begin{};
  Time end{};
  bool unfinished = false;  ///< its true end was not seen
  Flow flow;
  std::optional<Duration> waited;    ///< by a job, for a thread
  std::optional<double> busy;        ///< for an estimate of a loop that kept polling: its busy share
  const Finding* finding = nullptr;  ///< for SliceKind::finding
  const Frame* function = nullptr;   ///< for SliceKind::frame
};

/// Besides these, a loop has a counter for each queue.
inline constexpr std::string_view busy_counter = "busy % (estimated)";
inline constexpr std::string_view timer_delay_counter = "timer delay (ms)";
/// The counters of a pool.
inline constexpr std::string_view queued_jobs_counter = "queued";
inline constexpr std::string_view busy_threads_counter = "busy";

class TimelineSink {
 public:
  virtual ~TimelineSink() = default;
  virtual void on_process(std::int32_t pid, std::string_view name) = 0;
  /// Precedes the track's slices, and comes again if the track is renamed.
  virtual void on_track(ThreadId track, TrackKind kind, std::string_view name) = 0;
  /// Comes when the slice ends, so children precede their parent.
  virtual void on_slice(ThreadId track, const Slice& slice) = 0;
  /// A new value. The owner is a loop, or with tid 0 the pool of the process. `name` is a constant.
  virtual void on_counter(ThreadId owner, std::string_view name, Time time, double value) = 0;
  virtual void on_loss(Time time, const Lost& lost) = 0;
};

/// Holds only what is open: a few slices for each thread, and the jobs in flight.
class Timeline final : public EventSink {
 public:
  /// A job that is submitted while its process has this many in flight gets no name and no arrows.
  static constexpr std::size_t most_jobs = std::size_t{1} << 17;
  /// Findings go on tracks whose tids start here, above any that the kernel gives.
  static constexpr std::int32_t first_findings_tid = 5'000'000;

  /// What crosses an edge of `window` is cut there.
  explicit Timeline(TimelineSink& sink, Window window = {});
  ~Timeline() override;

  void on_event(const Event& event) override;
  /// Ends what is still open and lays out `findings`, which are in order of start. Call it once, last.
  void finish(std::span<const Finding> findings);

  /// How many jobs went past `most_jobs`.
  std::uint64_t jobs_not_followed() const;

 private:
  class Builder;
  std::unique_ptr<Builder> builder_;
};

}  // namespace loopscope::trace
