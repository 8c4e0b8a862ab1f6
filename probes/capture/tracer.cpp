#include "probes/capture/tracer.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/syscall.h>

#include "probes/target/procfs.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

using namespace std::chrono_literals;

Descriptor open_image(pid_t pid) {
  return Descriptor(::open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDONLY | O_CLOEXEC));
}

bool has_exited(const Descriptor& process) {
  pollfd request{.fd = process.get(), .events = POLLIN};
  return !process || ::poll(&request, 1, 0) > 0;
}

}  // namespace

Tracer::Tracer(const TraceOptions& options, trace::EventSink& sink)
    : session_{options, bpf::Kernel(), EventQueue(sink)}, last_record_(session_.events.origin()) {
  session_.events.add(session_.events.origin(), {},
                      trace::RecordingBegan{std::chrono::system_clock::now().time_since_epoch(),
                                            options.stall_threshold, "bpf"});
}

Tracer::Target& Tracer::add_target(pid_t pid) {
  Target& target = targets_[pid];
  if (!target.handle) target.handle = Descriptor(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  return target;
}

void Tracer::attach(pid_t pid) {
  if (has_exited(add_target(pid).handle)) {
    throw Error(fmt::format("there is no running process {}. Find the right id with: pgrep -a node", pid));
  }
  if (!open_image(pid) && (errno == EACCES || errno == EPERM)) {
    throw Error(fmt::format(
        "the memory of process {} may not be read, and tracing needs that. Run the same command with sudo.",
        pid));
  }
  if (!follow(pid) && !targets_[pid].starting) {
    throw Error(fmt::format(
        "process {} ({}) runs no event loop that loopscope knows: it has no Node.js, libuv or loopcore. If "
        "it only starts the service, trace its child, which this lists: pgrep -a -P {}",
        pid, name_of({pid, pid}), pid));
  }
}

bool Tracer::follow(pid_t pid) { return try_to_trace(pid, add_target(pid)); }

bool Tracer::try_to_trace(pid_t pid, Target& target) {
  if (target.process) return true;
  Descriptor image = open_image(pid);
  target.starting = image ? recognise(pid) : nullptr;
  if (!target.starting || !target.starting->is_safe_to_probe()) return false;
  target.process =
      std::make_unique<TracedProcess>(session_, pid, std::move(image), std::move(target.starting));
  return true;
}

TracedProcess* Tracer::process_of(const record& hit) {
  const auto found = targets_.find(static_cast<pid_t>(hit.pid));
  return found == targets_.end() ? nullptr : found->second.process.get();
}

trace::Duration Tracer::next_wait(Instant now) {
  // A young process sets up its queues, and starts to use them, within milliseconds.
  const bool has_young =
      std::ranges::any_of(targets_, [&](const auto& entry) { return entry.second.looks.age(now) < 200ms; });
  const trace::Duration interval =
      has_young ? std::min<trace::Duration>(session_.interval(), 2ms) : session_.interval();
  // At a fixed rate, readings could keep step with a timer of the target's, and always miss it or always hit.
  return interval / 2 +
         trace::Duration(std::uniform_int_distribution<std::int64_t>(0, interval.count())(random_));
}

void Tracer::wait_until(Instant deadline) {
  // Snapshots hold pointers to objects that move, so each is read as soon as it arrives.
  const bpf::Kernel::Reader on_snapshot = [&](const record& hit) {
    if (TracedProcess* process = process_of(hit))
      process->on_snapshot(reinterpret_cast<const snapshot_record&>(hit));
  };
  for (Instant now = Clock::now(); now < deadline; now = Clock::now()) {
    pollfd request{.fd = session_.kernel.snapshot_descriptor(), .events = POLLIN};
    const timespec wait{.tv_nsec = trace::Duration(deadline - now).count()};
    if (::ppoll(&request, 1, &wait, nullptr) <= 0) break;
    session_.kernel.read_snapshots(on_snapshot);
  }
}

void Tracer::note_lost_records(std::uint32_t total) {
  // A record may have been stamped just before another CPU lost one, so the count can seem to go back.
  const auto lost = static_cast<std::int32_t>(total - lost_records_);
  if (lost <= 0) return;
  lost_records_ = total;
  must_relocate_ = true;
  session_.events.add(last_record_, {}, trace::Lost{trace::Loss::events, static_cast<std::uint64_t>(lost)});
}

void Tracer::read_records() {
  const bpf::Kernel::Reader on_record = [&](const record& hit) {
    note_lost_records(hit.lost_before);
    last_record_ = std::max(last_record_, time_of(hit));
    if (TracedProcess* process = process_of(hit)) process->on_record(hit);
  };
  constexpr std::size_t batch = 16384;
  const Instant began = Clock::now();
  while (!session_.kernel.read_records(on_record, batch) && last_record_ < began) {
    session_.events.release(last_record_);
  }
  if (last_record_ < began) note_lost_records(static_cast<std::uint32_t>(session_.kernel.lost_records()));
  const std::uint64_t lost_snapshots = session_.kernel.lost_snapshots();
  if (const std::uint64_t lost = lost_snapshots - std::exchange(lost_snapshots_, lost_snapshots)) {
    session_.events.add(began, {}, trace::Lost{trace::Loss::stack_samples, lost});
  }
}

void Tracer::step() {
  wait_until(Clock::now() + next_wait(Clock::now()));
  // A process is seen to be gone before the ring is read, so that none of its records is left behind.
  const Instant now = Clock::now();
  std::vector<pid_t> gone;
  for (const auto& [pid, target] : targets_) {
    if (target.process && target.process->is_gone()) gone.push_back(pid);
  }
  read_records();
  for (const pid_t pid : gone) {
    Target& target = targets_[pid];
    std::exchange(target.process, nullptr)->end(std::max(now, last_record_));
    target.looks = {};
  }
  std::erase_if(targets_,
                [](const auto& entry) { return !entry.second.process && has_exited(entry.second.handle); });

  const bool relocate = std::exchange(must_relocate_, false);
  for (auto& [pid, target] : targets_) {
    if (target.process) {
      if (relocate) target.process->on_records_lost();
      target.process->poll();
    } else if (target.looks.is_due(now)) {
      try_to_trace(pid, target);
    }
  }
  if (now >= next_heartbeat_) {
    session_.events.add(now, {}, trace::Heartbeat{});
    next_heartbeat_ = now + session_.interval() * 5;
  }
  session_.events.release(now);
}

void Tracer::finish() {
  const Instant end = Clock::now();
  read_records();
  session_.events.add(end, {}, trace::RecordingEnded{});
  session_.events.release(end);
  targets_.clear();
}

}  // namespace loopscope::probes
