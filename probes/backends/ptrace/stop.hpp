#pragma once

#include <sys/types.h>

#include <cstdint>
#include <shared_mutex>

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
  std::shared_lock<std::shared_mutex> no_suspension_;
  pid_t tid_;
  Result result_ = Result::gone;
  long own_signal_ = 0;  ///< one that the thread was about to get
  cpu_registers registers_{};
};

}  // namespace loopscope::probes::ptrace
