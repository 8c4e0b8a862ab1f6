#include "probes/process/live/live_host.hpp"

#include <unistd.h>

#include "probes/process/live/access.hpp"
#include "probes/process/live/launch.hpp"
#include "probes/process/live/live_process.hpp"
#include "probes/process/live/new_processes.hpp"
#include "probes/process/live/suspension.hpp"
#include "probes/process/live/time_namespace.hpp"
#include "probes/process/losses.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

std::vector<Birth> without_self(std::vector<Birth> births) {
  std::erase_if(births, [self = ::getpid()](const Birth& birth) { return birth.id == self; });
  return births;
}

class LiveHost final : public Host {
 public:
  trace::Duration unix_time() const override { return std::chrono::system_clock::now().time_since_epoch(); }

  void check_access(pid_t pid) const override { probes::check_access(pid); }
  std::shared_ptr<Process> open(pid_t pid) override { return std::make_shared<LiveProcess>(pid); }
  std::optional<pid_t> process_of(pid_t id) const override { return probes::process_of(id); }
  std::vector<Birth> all_processes() override { return without_self(NewProcesses().take()); }
  std::vector<Birth> new_processes() override { return without_self(new_processes_.take()); }

  std::vector<trace::Lost> take_losses() override { return probes::take_losses(); }
  void allow_suspension() override { probes::allow_suspension(); }
  bool is_suspension_pending() const override { return suspensions_.is_pending(); }
  std::optional<Instant> take_suspension(trace::Duration at_least) override {
    return suspensions_.take(at_least);
  }
  bool was_ever_stopped(pid_t child) const override { return probes::was_ever_stopped(child); }

 private:
  NewProcesses new_processes_;
  SuspensionDetector suspensions_;
};

}  // namespace

std::unique_ptr<Host> live_host() {
  check_procfs();
  const auto offset = clock_offset_of(::getpid());
  if (!offset) throw Error("cannot tell loopscope's own time namespace from /proc/self. Run it on the host.");
  Clock::own_offset = *offset;
  return std::make_unique<LiveHost>();
}

}  // namespace loopscope::probes
