#pragma once

#include <sys/types.h>

#include <cstdint>

#include "probes/arch/cpu.h"

namespace loopscope::probes::ptrace {

/// Holds a thread still for as long as it lives. The thread gets no signal, and loses none. If the tracer
/// dies meanwhile, the kernel lets the thread go.
class Stop {
 public:
  enum class Result : std::uint8_t {
    stopped,
    refused,  ///< by a policy, or because another tracer has it; errno is set
    gone,     ///< its parent can reap it only once the calling thread has ended
  };

  /// Waits until the thread has stopped, however long that takes.
  explicit Stop(pid_t tid);
  ~Stop();
  Stop(const Stop&) = delete;
  Stop& operator=(const Stop&) = delete;

  Result result() const { return result_; }
  const cpu_registers& registers() const { return registers_; }

 private:
  pid_t tid_;
  Result result_ = Result::gone;
  long own_signal_ = 0;  ///< one that the thread was about to get
  cpu_registers registers_{};
};

/// Keeps Ctrl-Z from suspending loopscope in the middle of a Stop, which would suspend the target with it.
/// Call it on the main thread, before starting any other that is to outlive the call.
void defer_suspension();
/// Lets a Ctrl-Z that has been deferred take effect, unless a Stop is under way. If the main thread is slow
/// to call this, another does.
void allow_suspension();

}  // namespace loopscope::probes::ptrace
