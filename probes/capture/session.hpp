#pragma once

#include <algorithm>
#include <set>

#include "probes/backends/backend.hpp"
#include "probes/capture/stack_namer.hpp"
#include "probes/process/host.hpp"

namespace loopscope::probes {

/// All that capture learns, it learns through these. So it decides the same on a replay of their answers.
struct Sources {
  std::unique_ptr<Host> host;
  std::unique_ptr<Backend> backend;
  /// Null when the process has no runtime that is known.
  std::function<std::unique_ptr<Runtime>(std::shared_ptr<Process>)> recognise;
  bool is_live = true;  ///< so that the host's time goes on while the tracer works
};

struct TraceOptions {
  trace::Detail detail = trace::Detail::phases;
  bool adapts = true;  ///< it steps down to sampling while probes would cost too much
  trace::Duration stall_threshold = std::chrono::milliseconds(100);
  /// Stalls this short get their samples too, for a limit that is below the threshold.
  trace::Duration shortest_stall = trace::Duration::max();
  std::uint32_t sample_rate = 100;  ///< of the profile, for each second that a loop is busy; 0 for no profile
  /// Something else finds every process with a known loop, so descendants and plain epoll loops are left out.
  bool is_whole_host = false;
  bool names_requests = true;
};

/// What everything that one Tracer follows has in common.
struct Session {
  Session(const TraceOptions& asked, Sources given, trace::EventSink& sink)
      : options(asked),
        sources(std::move(given)),
        host(*sources.host),
        backend(*sources.backend),
        events(sink, host.now()),
        namer(sources.is_live) {
    if (!can_probe()) options.detail = trace::Detail::sample;
  }

  TraceOptions options;
  Sources sources;
  Host& host;
  Backend& backend;
  EventQueue events;
  std::set<std::string> noted;
  StackNamer namer;
  Instant records_read_until;  ///< a loop that rests has waited up to here
  std::size_t probed_processes = 0;

  bool can_probe() const { return backend.traits().can_probe; }

  /// For the few sentences that name no process.
  void note_once(const std::string& text) {
    if (noted.insert(text).second) events.add(host.now(), {}, trace::Note{text});
  }

  /// `cause` is as in trace::Lost.
  void lose_reading(std::string cause) {
    events.add(host.now(), {}, trace::Lost{trace::Loss::readings, 1, std::move(cause)});
  }

  trace::Duration shortest_stall() const { return std::min(options.stall_threshold, options.shortest_stall); }

  /// How often each loop is read: ten times within the shortest stall, as far as that is cheap.
  trace::Duration interval() const {
    using namespace std::chrono_literals;
    return std::clamp<trace::Duration>(shortest_stall() / 10, 1ms, 10ms);
  }

  /// The mean time between two of the profile's samples. Empty when there is no profile.
  std::optional<trace::Duration> profile_period() const {
    if (options.sample_rate == 0) return std::nullopt;
    return trace::Duration(std::chrono::seconds(1)) / options.sample_rate;
  }
};

}  // namespace loopscope::probes
