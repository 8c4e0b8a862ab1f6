#pragma once

#include <functional>
#include <memory>

#include "probes/backends/backend.hpp"
#include "probes/backends/bpf/links.hpp"
#include "probes/backends/bpf/maps.h"

struct loopscope_bpf;
struct ring_buffer;

namespace loopscope::probes::bpf {

/// The tracer's own file, to try probes on. Throws Error.
Module own_program();

/// The loaded eBPF programs, and their maps.
class Kernel {
 public:
  /// Throws Error, with the fix. Without `allow_batches` it attaches as it must before Linux 6.10.
  explicit Kernel(bool allow_batches = true);

  /// Puts a probe on the tracer itself for a moment, and says how. Throws Error, with the fix.
  std::string try_probe() const;
  Links attach(pid_t pid, std::span<const Probe> probes) const;
  /// The syscall tracepoints cost every process on the host, so they are on only while a token is held.
  std::shared_ptr<Links> trace_polls();
  /// Snapshots arrive until the descriptor is closed. Sets errno when it fails.
  Descriptor start_snapshots(pid_t tid, trace::Duration period) const;

  /// Both send a RECORD_ALARM until the descriptor is closed: whenever the thread leaves its CPU, and
  /// whenever it has had `period` of it.
  Descriptor alarm_on_switch(pid_t tid) const;
  Descriptor alarm_on_clock(pid_t tid, trace::Duration period) const;

  /// Does nothing if a probe has found this loop first. Throws Error.
  void add_loop(pid_t tid, const loop_state& state) const;
  std::optional<loop_state> state_of(pid_t tid) const;
  void set_addresses(pid_t tid, const loop_addresses& addresses) const;
  void remove_loop(pid_t tid) const;

  /// False if it stopped at `limit` records, with more to come.
  bool read_records(const RecordReader& reader, std::size_t limit);
  void read_snapshots(const SnapshotReader& reader);
  /// Becomes readable when a snapshot has arrived.
  int snapshot_descriptor() const;
  /// Sleeps, unless a resting loop has been seen at work since the last call, or until one is.
  void doze(trace::Duration length);
  std::uint64_t lost_records() const;
  std::uint64_t lost_snapshots() const;

 private:
  using Ring = std::unique_ptr<ring_buffer, void (*)(ring_buffer*)>;
  struct Reading {
    const RecordReader* reader = nullptr;
    std::size_t remaining = 0;
    std::exception_ptr failure;
  };
  Ring open_ring(int map);
  bool read_ring(const Ring& ring, const RecordReader& reader, std::size_t limit);

  bool batches_;
  std::unique_ptr<loopscope_bpf, void (*)(loopscope_bpf*)> object_;
  Reading reading_;
  Ring events_;
  Ring snapshots_;
  Ring wakeups_;
  std::weak_ptr<Links> poll_tracepoints_;
};

}  // namespace loopscope::probes::bpf
