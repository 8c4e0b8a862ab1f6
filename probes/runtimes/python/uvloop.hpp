#pragma once

#include "probes/runtimes/libuv/runtime.hpp"
#include "probes/runtimes/python/interpreter.hpp"

namespace loopscope::probes::python {

/// The fields of a uvloop.Loop that Python cannot see. Both are null for any other loop.
struct UvloopFields {
  Address ready;     ///< the deque of callbacks
  Address executor;  ///< None until it is first used
};

UvloopFields read_uvloop(const Objects& objects, Address loop);

/// The libuv that uvloop has brought into a process. Its loops have libuv's phases, and Python's stacks.
class UvloopRuntime final : public libuv::LibuvRuntime {
 public:
  UvloopRuntime(Program program, const Module& libuv, const NativeCode& code, const Interpreter& interpreter)
      : LibuvRuntime(std::move(program), libuv, code), interpreter_(interpreter) {}

  std::unique_ptr<LoopReader> open_loop(pid_t tid, Address loop) override;

 private:
  /// The pool that a Python program knows is its executor, and a process has room for one in a recording.
  bool times_pool_jobs() const override { return false; }

  const Interpreter& interpreter_;
};

}  // namespace loopscope::probes::python
