#include "probes/capture/target.hpp"

#include <poll.h>
#include <sys/syscall.h>

#include "probes/runtimes/node/launchers.hpp"

namespace loopscope::probes {

Target::Target(Session& session, pid_t pid)
    : session_(session), pid_(pid), handle_(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))) {}

bool Target::has_exited() const {
  pollfd request{.fd = handle_.get(), .events = POLLIN};
  return !handle_ || ::poll(&request, 1, 0) > 0;
}

bool Target::is_image_gone() const {
  // The file stays tied to the address space that it was opened on, and is empty once that is gone.
  char unused = 0;
  return image_ && ::pread(image_.get(), &unused, 1, 0) == 0;
}

void Target::end_image(Instant now) {
  if (process_) process_->end(now);
  process_.reset();
  runtime_.reset();
  image_ = {};
  looks_ = {};
  is_launcher_ = false;
}

bool Target::try_to_trace(Instant watched_since) {
  if (is_launcher_ || (process_ && !process_->runtime().is_provisional())) return true;
  // Opened anew each time: after a vfork it is the parent's, which outlives the child's exec.
  if (!process_ && !(image_ = open_memory_of(pid_))) {
    if (errno == EACCES || errno == EPERM)
      session_.note_once(
          "Some processes are left out, because their memory may not be read. Use sudo to include them.");
    return false;
  }
  runtime_ = recognise(pid_);
  if (!runtime_ || !runtime_->is_safe_to_probe() || (process_ && runtime_->is_provisional())) return false;
  if (runtime_->is_provisional() && !session_.kernel) {
    // Many programs pass through this state as they start.
    if (looks_.age(Clock::now()) > std::chrono::seconds(1))
      session_.note_once(
          "An epoll loop that is not libuv's or loopcore's can be traced only with eBPF. Use sudo to include "
          "those.");
    return false;
  }
  if ((is_launcher_ = node::is_launcher(command_line_of(pid_)))) {
    session_.note_once("Package managers are not traced, but the programs that they start are.");
    return true;
  }
  if (process_) process_->end(Clock::now());
  process_.reset();
  process_ = std::make_unique<TracedProcess>(session_, pid_, std::move(runtime_),
                                             std::min(watched_since, Clock::now()));
  return !process_->runtime().is_provisional();
}

void Target::poll(Instant now) {
  if (process_) process_->poll();
  if (looks_.is_due(now)) try_to_trace(Instant::max());
}

}  // namespace loopscope::probes
