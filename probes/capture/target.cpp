#include "probes/capture/target.hpp"

namespace loopscope::probes {

Target::Target(Session& session, pid_t pid)
    : session_(session), process_(session.host.open(pid)), attempts_(session.host.now()) {}

void Target::end_image(Instant now) {
  if (traced_) traced_->end(now);
  traced_.reset();
  runtime_.reset();
  has_image_ = false;
  attempts_ = Backoff(now);
  is_launcher_ = false;
}

void Target::leave_out_epoll_loop() {
  // Among several threads, an epoll descriptor is as likely a scheduler's, such as Go's, which has no loop.
  if (process_->threads().size() == 1)
    return session_.lose_reading("an epoll loop of no known runtime can be traced only with eBPF. Use sudo.");
  session_.note_once(
      "An epoll loop of no known runtime can be traced only with eBPF. Use sudo to include those.");
}

void Target::count_if_unreadable(Process::Access access) {
  if (access == Process::Access::granted || access == Process::Access::gone) return unreadable_since_.reset();
  const Instant now = session_.host.now();
  unreadable_since_ = unreadable_since_.value_or(now);
  // A shorter time holds no stall, and any process may lack its main thread for a moment as it exits.
  if (now - *unreadable_since_ < session_.shortest_stall()) return;
  session_.lose_reading(
      access == Process::Access::denied
          ? "a process is left out, because its memory may not be read. Use sudo to include it."
          : "a process is left out, because its main thread has ended, which hides the others.");
}

bool Target::try_to_trace(Instant followed_since) {
  if (is_launcher_ || (traced_ && !traced_->runtime().is_provisional())) return true;
  if (!traced_) {
    // Opened anew each time: after a vfork it is the parent's, which outlives the child's exec.
    const Process::Access access = process_->open_image();
    count_if_unreadable(access);
    if (!(has_image_ = access == Process::Access::granted)) return false;
  }
  runtime_ = session_.sources.recognise(process_);
  if (!runtime_ || !runtime_->is_safe_to_probe() || (traced_ && runtime_->is_provisional())) return false;
  const Instant now = session_.host.now();
  if (runtime_->is_provisional() && !session_.can_probe()) {
    // Many programs pass through this state as they start.
    if (attempts_.age(now) > std::chrono::seconds(1)) leave_out_epoll_loop();
    return false;
  }
  if ((is_launcher_ = runtime_->is_launcher())) {
    session_.note_once("Package managers are not traced, but the programs that they start are.");
    return true;
  }
  if (traced_) traced_->end(now);
  traced_.reset();
  traced_ = std::make_unique<TracedProcess>(session_, *process_, std::move(runtime_),
                                            std::min(followed_since, now));
  return !traced_->runtime().is_provisional();
}

void Target::poll(Instant now) {
  if (traced_) traced_->poll();
  if (attempts_.is_due(now)) try_to_trace(Instant::max());
}

}  // namespace loopscope::probes
