#include "probes/capture/tracer.hpp"

#include "probes/process/losses.hpp"
#include "probes/process/random_period.hpp"

namespace loopscope::probes {

using namespace std::chrono_literals;

Tracer::Tracer(const TraceOptions& options, Sources sources, trace::EventSink& sink)
    : session_(options, std::move(sources), sink), last_record_(session_.events.origin()) {
  session_.events.add(session_.events.origin(), {},
                      trace::RecordingBegan{session_.host.unix_time(), options.stall_threshold,
                                            session_.backend.traits().name, options.sample_rate});
}

Target& Tracer::add_target(pid_t pid) { return targets_.try_emplace(pid, session_, pid).first->second; }

std::vector<pid_t> Tracer::add_descendants(std::vector<Birth> births,
                                           const std::function<bool(pid_t)>& is_ancestor) {
  std::vector<pid_t> added;
  const auto adopt = [&](const Birth& birth) {
    if (!is_ancestor(birth.parent) && std::ranges::count(added, birth.parent) == 0) return false;
    if (session_.host.process_of(birth.id) != birth.id) return true;
    add_target(birth.id);
    added.push_back(birth.id);
    return true;
  };
  // Ids wrap around, so a child's can come before its parent's.
  while (std::erase_if(births, adopt) > 0) continue;
  return added;
}

bool Tracer::add_tree(pid_t pid, Instant followed_since) {
  add_target(pid).is_root = true;
  std::vector<pid_t> tree =
      add_descendants(session_.host.all_processes(), [&](pid_t parent) { return parent == pid; });
  tree.insert(tree.begin(), pid);
  bool has_runtime = false;
  for (const pid_t each : tree) {
    targets_.at(each).try_to_trace(followed_since);
    has_runtime = has_runtime || targets_.at(each).has_runtime();
  }
  return has_runtime;
}

void Tracer::adopt(pid_t pid) { add_tree(pid, Instant::max()); }

bool Tracer::attach(pid_t pid) {
  session_.host.check_access(pid);
  if (add_tree(pid, session_.events.origin())) return true;
  refuse_lost_readings(session_.host.take_losses());
  return false;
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
    if (target.traced() != nullptr) visit(*target.traced());
  }
}

TracedProcess* Tracer::process_of(const record& hit) {
  const auto found = targets_.find(static_cast<pid_t>(hit.pid));
  return found == targets_.end() ? nullptr : found->second.traced();
}

trace::Duration Tracer::next_wait(Instant now) const {
  // A young process sets up its queues, and starts to use them, within milliseconds.
  const bool has_young = std::ranges::any_of(
      targets_, [&](const auto& entry) { return entry.second.is_root && entry.second.is_young(now); });
  return random_period(has_young ? std::min<trace::Duration>(session_.interval(), 2ms) : session_.interval());
}

SnapshotReader Tracer::snapshot_reader() {
  return [this](TakenSnapshot taken) {
    if (TracedProcess* process = process_of(taken.head)) process->on_snapshot(std::move(taken));
  };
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
    session_.events.add(session_.host.now(), {}, trace::Lost{trace::Loss::stack_samples, lost});
}

void Tracer::send_losses(Instant now) {
  for (trace::Lost& lost : session_.host.take_losses()) session_.events.add(now, {}, std::move(lost));
}

void Tracer::note_suspension() {
  const auto middle = session_.host.take_suspension(session_.interval() * 5);
  const auto was_stopped_too = [&](const auto& entry) { return session_.host.was_ever_stopped(entry.first); };
  if (!middle || std::ranges::none_of(targets_, was_stopped_too)) return;
  // The command stops and goes on a little apart from us, so only the middle is sure to be in its gap too.
  session_.events.add(*middle, {}, trace::Lost{trace::Loss::events, 0});
  session_.note_once("The job was suspended, as by Ctrl-Z. That time counts toward no stall.");
  must_relocate_ = true;
}

void Tracer::read_records(Instant settled) {
  const RecordReader on_record = [&](const record& hit) {
    note_lost_records(hit.lost_before);
    last_record_ = std::max(last_record_, time_of(hit));
    if (TracedProcess* process = process_of(hit)) process->on_record(hit);
  };
  constexpr std::size_t batch = 16384;
  const Instant began = session_.host.now();
  while (!session_.backend.read_records(on_record, batch) && last_record_ < began) {
    session_.backend.read_snapshots(snapshot_reader());
    release(std::min(last_record_, settled));
  }
  if (last_record_ < began) note_lost_records(static_cast<std::uint32_t>(session_.backend.lost_records()));
  note_lost_snapshots(session_.backend.lost_snapshots());
}

Instant Tracer::catch_up() {
  // A process is seen to be gone before the ring is read, so that none of its records is left behind.
  const Instant now = session_.host.now();
  note_suspension();
  std::vector<pid_t> gone;
  for (const auto& [pid, target] : targets_) {
    if (target.is_image_gone()) {
      gone.push_back(pid);
    } else if (target.traced() != nullptr) {
      target.traced()->seen_alive(now);
    }
  }
  // Its end has to go before the later events of the others, and only its last record says when that was.
  read_records(gone.empty() ? now : session_.events.origin());
  session_.backend.read_snapshots(snapshot_reader());
  for (const pid_t pid : gone) targets_.at(pid).end_image(now);
  return now;
}

void Tracer::step() {
  session_.host.allow_suspension();
  session_.backend.wait(next_wait(session_.host.now()), snapshot_reader());
  const Instant now = catch_up();
  add_descendants(session_.host.new_processes(), [&](pid_t parent) { return targets_.contains(parent); });
  const bool had_targets = has_targets();
  std::erase_if(targets_, [](const auto& entry) {
    return entry.second.traced() == nullptr && entry.second.has_exited();
  });
  // Tracing is likely to end here. Yama hides orphans from a former ancestor, and that must be no loss.
  if (had_targets && !has_targets()) return;

  const bool must_relocate = std::exchange(must_relocate_, false);
  for (auto& [pid, target] : targets_) {
    if (must_relocate && target.traced() != nullptr) target.traced()->on_records_lost();
    target.poll(now);
  }
  if (now >= next_heartbeat_) {
    send_losses(now);
    session_.events.add(now, {}, trace::Heartbeat{});
    next_heartbeat_ = now + session_.interval() * 5;
  }
  release(now);
}

void Tracer::release(Instant time) { session_.events.release(session_.namer.deliver(session_.events, time)); }

Instant Tracer::flush() {
  const Instant now = catch_up();
  session_.namer.finish(session_.events, now);
  send_losses(now);
  session_.events.release(now);
  return now;
}

void Tracer::finish() {
  // Before the wait for the last names, which is not the loops' time.
  const Instant now = session_.host.now();
  for_each_process([&](TracedProcess& process) { process.stop_reading(now); });
  const Instant end = flush();
  session_.events.add(end, {}, trace::RecordingEnded{});
  session_.events.release(end);
  targets_.clear();
}

}  // namespace loopscope::probes
