#pragma once

#include <array>
#include <map>
#include <optional>
#include <tuple>

#include "loopcore/recorder/snapshot.hpp"

namespace loopcore::recording {

/// A thread's record, or the start of a gap in its records.
struct Entry {
  journal::Record record;
  std::int32_t tid = 0;
  std::uint64_t dropped = 0;  ///< above zero for a gap

  std::uint64_t time_ns() const { return record.time_ns; }
};

/// Turns entries and snapshots, given in order of time, into events.
class Translator {
 public:
  Translator(trace::EventSink& sink, std::uint64_t origin_ns);

  void begin(trace::Duration stall_threshold, const std::vector<journal::LoopView>& loops);
  void add(const Entry& entry);
  /// Moves the snapshot's observations out.
  void add(Snapshot& snapshot);
  void end(std::uint64_t time_ns);

 private:
  struct KnownLoop {
    std::uint64_t id = 0;
    std::array<std::optional<std::uint64_t>, trace::queue_names.size()> depths;
    bool runs_immediates = false;  ///< some were waiting when the check phase last came up
    std::string_view last_job_kind;
  };

  void advance(std::uint64_t time_ns);
  void send(std::int32_t tid, trace::Payload payload);
  void find_loops(const std::vector<journal::LoopView>& loops);
  void announce(std::int32_t tid, std::uint64_t id, trace::Phase phase, trace::Duration held_for);
  void add_to_loop(std::int32_t tid, KnownLoop& loop, const journal::Record& record);
  void send_depth(std::int32_t tid, KnownLoop& loop, trace::QueueDepth reading);
  void send_callback(std::int32_t tid, const journal::Record& record);
  void send_origin(std::int32_t tid, std::string_view kind, const journal::Record& record);

  trace::EventSink& sink_;
  const std::uint64_t origin_ns_;
  const std::int32_t pid_;
  trace::Time now_{};
  trace::Time next_heartbeat_{};
  std::map<std::int32_t, KnownLoop> loops_;
  /// By line, file and function. Each is sent again and again, so that a callback costs no allocation.
  std::map<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>, trace::Event> callbacks_;
  std::map<std::string_view, trace::Time> next_origin_;
};

}  // namespace loopcore::recording
