#include "probes/capture/target.hpp"

#include <fmt/core.h>

#include "probes/process/remedies.hpp"
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::probes {

using namespace std::chrono_literals;

Target::Target(Session& session, pid_t pid, Instant followed_since)
    : session_(session),
      process_(session.host.open(pid)),
      followed_since_(followed_since),
      attempts_(session.host.now()) {}

void Target::end_image(Instant now) {
  if (traced_) traced_->end(now);
  traced_.reset();
  runtime_.reset();
  has_image_ = false;
  attempts_ = Backoff(now);
  is_launcher_ = false;
  trial_.reset();
  followed_since_ = Instant::max();
}

void Target::leave_out_epoll_loop() {
  if (!runtime_->is_provisional()) {
    return session_.lose_reading(fmt::format("{}'s loop can be traced only with eBPF. To see it, {}.",
                                             trace::vocabulary_of(runtime_->describe().runtime).display_name,
                                             how_to_get_ebpf()));
  }
  // Among several threads, an epoll descriptor is as likely a scheduler's, such as Go's, which has no loop.
  if (process_->threads().size() == 1)
    return session_.lose_reading(
        "an epoll loop of no known runtime can be traced only with eBPF. To see it, " + how_to_get_ebpf() +
        ".");
  session_.note_once("An epoll loop of no known runtime can be traced only with eBPF. To include those, " +
                     how_to_get_ebpf() + ".");
}

void Target::count_if_unreadable(Process::Access access) {
  if (access == Process::Access::granted || access == Process::Access::gone) return unreadable_since_.reset();
  const Instant now = session_.host.now();
  unreadable_since_ = unreadable_since_.value_or(now);
  // A shorter time holds no stall, and any process may lack its main thread for a moment as it exits.
  if (now - *unreadable_since_ < session_.shortest_stall()) return;
  session_.lose_reading(
      access == Process::Access::denied
          ? "a process is left out, because its memory may not be read. To include it, " +
                how_to_read_any_process() + "."
          : "a process is left out, because its main thread has ended, which hides the others.");
}

/// True if it is ready to be traced.
bool Target::recognise() {
  if (!traced_) {
    // Opened anew each time: after a vfork it is the parent's, which outlives the child's exec.
    const Process::Access access = process_->open_image();
    count_if_unreadable(access);
    if (!(has_image_ = access == Process::Access::granted)) return false;
  }
  runtime_ = session_.sources.recognise(process_);
  if (runtime_ && runtime_->is_provisional() && session_.options.is_whole_host) runtime_.reset();
  if (!runtime_ || !runtime_->is_safe_to_probe() || (traced_ && runtime_->is_provisional())) return false;
  if (runtime_->needs_ebpf() && !session_.can_probe()) {
    // Many programs pass through this state as they start.
    if (attempts_.age(session_.host.now()) > 1s) leave_out_epoll_loop();
    return false;
  }
  if ((is_launcher_ = runtime_->is_launcher()))
    session_.note_once("Package managers are not traced, but the programs that they start are.");
  return !is_launcher_;
}

void Target::examine() {
  if (!traced_ && !runtime_) recognise();
}

bool Target::needs_fork_trial() const {
  const bool may_get_probes = session_.options.adapts && session_.options.detail != trace::Detail::sample &&
                              !runtime_->needs_ebpf() && Governor::has_room_for_idle(session_, *runtime_);
  return origin != Origin::launched && may_get_probes && process_->has_reaped_children();
}

bool Target::try_to_trace() {
  if (is_launcher_ || is_traced_for_good()) return true;
  if (!trial_ && !recognise()) {
    if (origin != Origin::launched) followed_since_ = Instant::max();
    return is_launcher_;
  }
  const Instant now = session_.host.now();
  if (!trial_ && needs_fork_trial()) trial_ = {session_.backend.count_forks(process_->pid()), now};
  std::optional<double> forks_per_second = 0;
  if (trial_) {
    const std::chrono::duration<double> length = now - trial_->began;
    if (length < 50ms) return false;
    forks_per_second = static_cast<double>(trial_->forks->take()) / length.count();
    trial_.reset();
  } else if (origin == Origin::searched && process_->age_of(process_->pid()) < 1s) {
    forks_per_second.reset();
  }
  if (traced_) traced_->end(now);
  traced_.reset();
  traced_ = std::make_unique<TracedProcess>(session_, *process_, std::move(runtime_),
                                            std::min(std::exchange(followed_since_, Instant::max()), now),
                                            forks_per_second);
  return is_traced_for_good();
}

/// Examining a program is slow, so it is done less and less often. But one that loads for long and then makes
/// its loop is likely to stall just then.
bool Target::has_made_epoll_set(Instant now) {
  if (traced_ || !has_image_ || !descriptor_checks_.is_due(now)) return false;
  const DutyCycle::Run check(descriptor_checks_, now, session_.host);
  const std::size_t sets = process_->descriptors().epoll_sets().size();
  return sets > std::exchange(epoll_sets_, sets);
}

bool Target::try_if_due(Instant now) {
  if (is_launcher_ || is_traced_for_good()) return false;
  if (attempts_.age(now) > 200ms && has_made_epoll_set(now)) attempts_ = Backoff(now);
  if (!trial_ && !attempts_.is_due(now)) return false;
  try_to_trace();
  return true;
}

bool Target::is_resting(Instant now) const {
  if (trial_ || (traced_ && !traced_->is_resting())) return false;
  // A process that is going to exec, or to load a runtime, mostly does so at once.
  return is_traced_for_good() || (attempts_.has_run() && attempts_.age(now) > 1s);
}

}  // namespace loopscope::probes
