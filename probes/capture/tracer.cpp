#include "probes/capture/tracer.hpp"

#include <fmt/core.h>
#include <poll.h>

#include "probes/backends/ptrace/stop.hpp"
#include "probes/process/live/access.hpp"
#include "probes/process/live/launch.hpp"
#include "probes/process/random_period.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
using namespace std::chrono_literals;

namespace {

std::unique_ptr<bpf::Kernel> load_kernel(Backend backend) {
  try {
    return backend == Backend::ptrace ? nullptr : std::make_unique<bpf::Kernel>();
  } catch (const Error&) {
    if (backend == Backend::bpf) throw;
    return nullptr;
  }
}

}  // namespace

Tracer::Tracer(const TraceOptions& options, trace::EventSink& sink)
    : session_{options, load_kernel(options.backend), {}, EventQueue(sink)},
      last_record_(session_.events.origin()) {
  check_procfs();
  if (!session_.kernel) session_.options.detail = trace::Detail::sample;
  session_.events.add(
      session_.events.origin(), {},
      trace::RecordingBegan{std::chrono::system_clock::now().time_since_epoch(), options.stall_threshold,
                            session_.kernel ? "bpf" : "ptrace", options.sample_rate});
}

Target& Tracer::add_target(pid_t pid) { return targets_.try_emplace(pid, session_, pid).first->second; }

std::vector<pid_t> Tracer::add_descendants(NewProcesses& source,
                                           const std::function<bool(pid_t)>& is_ancestor) {
  std::vector<Birth> births = source.look();
  std::vector<pid_t> added;
  const auto adopt = [&](const Birth& birth) {
    if (!is_ancestor(birth.parent) && std::ranges::count(added, birth.parent) == 0) return false;
    if (birth.id == ::getpid() || probes::process_of(birth.id) != birth.id) return true;
    add_target(birth.id);
    added.push_back(birth.id);
    return true;
  };
  // Ids wrap around, so a child's can come before its parent's.
  while (std::erase_if(births, adopt) > 0) continue;
  return added;
}

bool Tracer::add_tree(pid_t pid, Instant watched_since) {
  add_target(pid).is_root = true;
  NewProcesses everything;
  std::vector<pid_t> tree = add_descendants(everything, [&](pid_t parent) { return parent == pid; });
  tree.insert(tree.begin(), pid);
  bool has_runtime = false;
  for (const pid_t each : tree) {
    targets_.at(each).try_to_trace(watched_since);
    has_runtime = has_runtime || targets_.at(each).has_runtime();
  }
  return has_runtime;
}

void Tracer::adopt(pid_t pid) { add_tree(pid, Instant::max()); }

void Tracer::attach(pid_t pid) {
  check_access(pid);
  if (add_tree(pid, session_.events.origin())) return;
  throw Error(fmt::format(
      "neither process {} ({}) nor any that it has started runs an event loop: none has Node.js, libuv, "
      "loopcore or epoll. This lists those that do: loopscope ps",
      pid, name_of({pid, pid})));
}

bool Tracer::follow(pid_t pid) {
  Target& target = add_target(pid);
  target.is_root = true;
  return target.try_to_trace(session_.events.origin());
}

bool Tracer::has_targets() const {
  return std::ranges::any_of(targets_, [](const auto& entry) { return entry.second.is_root; });
}

void Tracer::for_each_process(const std::function<void(TracedProcess&)>& visit) {
  for (auto& [pid, target] : targets_) {
    if (target.process() != nullptr) visit(*target.process());
  }
}

TracedProcess* Tracer::process_of(const record& hit) {
  const auto found = targets_.find(static_cast<pid_t>(hit.pid));
  return found == targets_.end() ? nullptr : found->second.process();
}

trace::Duration Tracer::next_wait(Instant now) const {
  // A young process sets up its queues, and starts to use them, within milliseconds.
  const bool has_young = std::ranges::any_of(
      targets_, [&](const auto& entry) { return entry.second.is_root && entry.second.is_young(now); });
  return random_period(has_young ? std::min<trace::Duration>(session_.interval(), 2ms) : session_.interval());
}

void Tracer::read_snapshots() {
  const SnapshotReader on_snapshot = [&](TakenSnapshot taken) {
    if (TracedProcess* process = process_of(taken.head)) process->on_snapshot(std::move(taken));
  };
  session_.kernel ? session_.kernel->read_snapshots(on_snapshot)
                  : session_.sampler.read_snapshots(on_snapshot);
}

void Tracer::wait_until(Instant deadline) {
  // The wait is broken for snapshots only when their ring is filling, or a stop has given one.
  for (Instant now = Clock::now(); now < deadline; now = Clock::now()) {
    const auto& kernel = session_.kernel;
    pollfd request{.fd = kernel ? kernel->snapshot_descriptor() : session_.sampler.snapshot_descriptor(),
                   .events = POLLIN};
    const timespec wait{.tv_nsec = trace::Duration(deadline - now).count()};
    if (::ppoll(&request, 1, &wait, nullptr) <= 0) break;
    read_snapshots();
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

void Tracer::note_lost_snapshots(std::uint64_t total) {
  if (const std::uint64_t lost = total - std::exchange(lost_snapshots_, total))
    session_.events.add(Clock::now(), {}, trace::Lost{trace::Loss::stack_samples, lost});
}

void Tracer::note_suspension() {
  const auto middle = session_.suspensions.look(session_.interval() * 5);
  const auto was_stopped_too = [](const auto& entry) { return was_ever_stopped(entry.first); };
  if (!middle || std::ranges::none_of(targets_, was_stopped_too)) return;
  // The command stops and goes on a little apart from us, so only the middle is sure to be in its gap too.
  session_.events.add(*middle, {}, trace::Lost{trace::Loss::events, 0});
  session_.note_once("The job was suspended, as by Ctrl-Z. That time counts toward no stall.");
  must_relocate_ = true;
}

void Tracer::look_after_sampler() {
  note_lost_snapshots(session_.sampler.lost_snapshots());
  if (const auto thread = session_.sampler.take_refusal())
    session_.note_once("A running thread could not be stopped for its stack, because " +
                       policy_against_stopping(*thread) + ".");
}

void Tracer::read_records(Instant settled) {
  if (!session_.kernel) return look_after_sampler();
  const bpf::Kernel::Reader on_record = [&](const record& hit) {
    note_lost_records(hit.lost_before);
    last_record_ = std::max(last_record_, time_of(hit));
    if (TracedProcess* process = process_of(hit)) process->on_record(hit);
  };
  constexpr std::size_t batch = 16384;
  const Instant began = Clock::now();
  while (!session_.kernel->read_records(on_record, batch) && last_record_ < began) {
    read_snapshots();
    release(std::min(last_record_, settled));
  }
  if (last_record_ < began) note_lost_records(static_cast<std::uint32_t>(session_.kernel->lost_records()));
  note_lost_snapshots(session_.kernel->lost_snapshots());
}

Instant Tracer::catch_up() {
  // A process is seen to be gone before the ring is read, so that none of its records is left behind.
  const Instant now = Clock::now();
  note_suspension();
  std::vector<pid_t> gone;
  for (const auto& [pid, target] : targets_) {
    if (target.is_image_gone()) {
      gone.push_back(pid);
    } else if (target.process() != nullptr) {
      target.process()->seen_alive(now);
    }
  }
  // Its end has to go before the later events of the others, and only its last record says when that was.
  read_records(gone.empty() ? now : session_.events.origin());
  read_snapshots();
  for (const pid_t pid : gone) targets_.at(pid).end_image(now);
  return now;
}

void Tracer::step() {
  ptrace::allow_suspension();
  wait_until(Clock::now() + next_wait(Clock::now()));
  const Instant now = catch_up();
  add_descendants(new_processes_, [&](pid_t parent) { return targets_.contains(parent); });
  std::erase_if(targets_, [](const auto& entry) {
    return entry.second.process() == nullptr && entry.second.has_exited();
  });

  const bool must_relocate = std::exchange(must_relocate_, false);
  for (auto& [pid, target] : targets_) {
    if (must_relocate && target.process() != nullptr) target.process()->on_records_lost();
    target.poll(now);
  }
  if (now >= next_heartbeat_) {
    session_.events.add(now, {}, trace::Heartbeat{});
    next_heartbeat_ = now + session_.interval() * 5;
  }
  release(now);
}

void Tracer::release(Instant time) { session_.events.release(session_.namer.deliver(session_.events, time)); }

Instant Tracer::flush() {
  const Instant now = catch_up();
  session_.namer.finish(session_.events, now);
  session_.events.release(now);
  return now;
}

void Tracer::finish() {
  const Instant end = flush();
  session_.events.add(end, {}, trace::RecordingEnded{});
  session_.events.release(end);
  targets_.clear();
}

}  // namespace loopscope::probes
