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

Target& Tracer::add_target(pid_t pid, Instant followed_since) {
  awake_.insert(pid);
  last_added_ = session_.host.now();
  return targets_.try_emplace(pid, session_, pid, followed_since).first->second;
}

std::vector<pid_t> Tracer::add_descendants(std::vector<Birth> births,
                                           const std::function<bool(pid_t)>& is_ancestor,
                                           Instant followed_since) {
  std::set<pid_t> added;
  const auto adopt = [&](const Birth& birth) {
    if (birth.process != birth.id) return true;
    if (!is_ancestor(birth.parent) && !added.contains(birth.parent)) return false;
    add_target(birth.id, followed_since);
    added.insert(birth.id);
    return true;
  };
  // Ids wrap around, so a child's can come before its parent's.
  while (std::erase_if(births, adopt) > 0) continue;
  return {added.begin(), added.end()};
}

std::vector<pid_t> Tracer::add_tree(pid_t pid, Instant followed_since) {
  add_target(pid, followed_since);
  roots_.insert(pid);
  if (session_.options.is_whole_host) return {pid};
  if (family_.empty()) family_ = session_.host.all_processes();
  std::vector<pid_t> tree = add_descendants(
      family_, [&](pid_t parent) { return parent == pid; }, followed_since);
  tree.insert(tree.begin(), pid);
  return tree;
}

void Tracer::adopt(pid_t pid) {
  for (const pid_t each : add_tree(pid, Instant::max())) targets_.at(each).origin = Target::Origin::searched;
}

bool Tracer::attach(pid_t pid) {
  // Until the first step, nothing is read of those that are traced already.
  constexpr auto longest_before_first_step = 30ms;
  session_.host.check_access(pid);
  for (const pid_t each : add_tree(pid, session_.events.origin())) {
    Target& target = targets_.at(each);
    if (session_.host.now() - session_.events.origin() < longest_before_first_step) target.try_to_trace();
    target.examine();
    if (target.has_runtime()) return true;
  }
  refuse_lost_readings(session_.host.take_losses());
  return false;
}

bool Tracer::follow(pid_t pid) {
  Target& target = add_target(pid, session_.events.origin());
  roots_.insert(pid);
  target.origin = Target::Origin::launched;
  return target.try_to_trace();
}

void Tracer::for_each_process(const std::function<void(TracedProcess&)>& visit) {
  for (auto& [pid, target] : targets_) {
    if (target.traced() != nullptr) visit(*target.traced());
  }
}

TracedProcess* Tracer::wake(pid_t pid) {
  const auto found = targets_.find(pid);
  if (found == targets_.end()) return nullptr;
  awake_.insert(pid);
  return found->second.traced();
}

trace::Duration Tracer::next_wait(Instant now) const {
  // A young process sets up its queues, and starts to use them, within milliseconds.
  const bool is_hurried = has_backlog_ || std::ranges::any_of(awake_, [&](pid_t pid) {
                            return roots_.contains(pid) && targets_.at(pid).is_young(now);
                          });
  return random_period(is_hurried ? std::min<trace::Duration>(session_.interval(), 2ms)
                                  : session_.interval());
}

/// Most of a step's cost is in waking with cold caches. A loop counts as held two intervals after its last
/// poll, so while the probes tell everything else, nothing is lost by sleeping until then.
trace::Duration Tracer::time_to_spare(Instant now) const {
  // A process that has just started one child is likely to start more, and those must be found at once.
  if (now - last_added_ < 1s) return {};
  // Longer still while all rest, unless one is not traced: nothing would wake us for its child.
  const auto is_traced = [](const auto& entry) { return entry.second.traced() != nullptr; };
  if (awake_.empty() && (session_.options.is_whole_host || std::ranges::all_of(targets_, is_traced)))
    return session_.interval() * 6;
  std::optional<Instant> earliest = now;
  for (const pid_t pid : awake_) {
    const TracedProcess* process = targets_.at(pid).traced();
    earliest = std::min(earliest, process != nullptr ? process->calm_as_of(now) : std::nullopt);
  }
  return earliest ? std::max(*earliest + session_.interval() * 2 - now, 0ns) : 0ns;
}

SnapshotReader Tracer::snapshot_reader() {
  return [this](TakenSnapshot taken) {
    if (TracedProcess* process = wake(static_cast<pid_t>(taken.head.pid)))
      process->on_snapshot(std::move(taken));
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
    if (TracedProcess* process = wake(static_cast<pid_t>(hit.pid))) process->on_record(hit);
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
  for (const pid_t pid : awake_) {
    const Target& target = targets_.at(pid);
    if (target.is_image_gone()) {
      gone.push_back(pid);
    } else if (target.traced() != nullptr) {
      target.traced()->seen_alive(now);
    }
  }
  // Its end has to go before the later events of the others, and only its last record says when that was.
  read_records(gone.empty() ? now : session_.events.origin());
  session_.backend.read_snapshots(snapshot_reader());
  session_.records_read_until = now;
  for (const pid_t pid : gone) targets_.at(pid).end_image(now);
  return now;
}

/// A process that rests can still be killed, and its loops' waiting has to be accounted for.
void Tracer::wake_next_in_turn() {
  constexpr std::size_t few = 8;
  constexpr trace::Duration round = 1s;
  const Instant now = session_.host.now();
  const trace::Duration elapsed = std::min(now - std::exchange(last_turns_, now), round);
  const std::size_t count = targets_.size();
  const std::size_t turns = count <= few ? count : std::min<std::size_t>(count, 1 + count * elapsed / round);
  auto next = targets_.upper_bound(last_in_turn_);
  for (std::size_t turn = 0; turn < turns; ++turn, ++next) {
    if (next == targets_.end()) next = targets_.begin();
    awake_.insert(last_in_turn_ = next->first);
  }
}

void Tracer::follow_births() {
  family_ = {};
  std::vector<Birth> births = session_.host.new_processes();
  for (const Birth& birth : births) {
    if (TracedProcess* process = birth.id != birth.process ? wake(birth.process) : nullptr)
      process->on_new_thread();
  }
  if (!session_.options.is_whole_host)
    add_descendants(
        std::move(births), [&](pid_t parent) { return targets_.contains(parent); }, Instant::max());
}

void Tracer::drop_exited() {
  std::erase_if(awake_, [&](pid_t pid) {
    const Target& target = targets_.at(pid);
    if (target.traced() != nullptr || !target.has_exited()) return false;
    targets_.erase(pid);
    roots_.erase(pid);
    return true;
  });
}

void Tracer::trace_new_targets(Instant now) {
  const Instant deadline = session_.host.now() + session_.interval();
  has_backlog_ = false;
  for (const pid_t pid : awake_) {
    has_backlog_ = targets_.at(pid).try_if_due(now) && session_.host.now() > deadline;
    if (has_backlog_) return;
  }
}

void Tracer::step() {
  session_.host.allow_suspension();
  const Instant began = session_.host.now();
  const trace::Duration wait = next_wait(began);
  if (spare_time_ > 0ns) session_.backend.doze(wait + spare_time_);
  session_.backend.wait(wait - (session_.host.now() - began), snapshot_reader());
  wake_next_in_turn();
  const Instant now = catch_up();
  follow_births();
  const bool had_targets = has_targets();
  drop_exited();
  // Tracing is likely to end here. Yama hides orphans from a former ancestor, and that must be no loss.
  if (had_targets && !has_targets()) return;

  if (std::exchange(must_relocate_, false)) {
    for (const auto& entry : targets_) {
      if (TracedProcess* process = wake(entry.first)) process->on_records_lost();
    }
  }
  for (const pid_t pid : awake_) {
    if (TracedProcess* process = targets_.at(pid).traced()) process->poll();
  }
  trace_new_targets(now);
  std::erase_if(awake_, [&](pid_t pid) { return targets_.at(pid).is_resting(now); });
  spare_time_ = time_to_spare(now);
  const bool is_calm = spare_time_ > 0ns;
  const bool is_heartbeat_due = now - last_heartbeat_ >= session_.interval() * (is_calm ? 10 : 5);
  if (is_heartbeat_due) {
    send_losses(now);
    session_.events.add(now, {}, trace::Heartbeat{});
    last_heartbeat_ = now;
  }
  // While no stall is on its way, the sink does better with larger batches.
  if (is_heartbeat_due || !is_calm) release(now);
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
  awake_.clear();
  roots_.clear();
  targets_.clear();
}

}  // namespace loopscope::probes
