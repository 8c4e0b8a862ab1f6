#pragma once

#include "probes/process/thread_stack.hpp"
#include "probes/runtimes/libuv/run_function.hpp"
#include "probes/runtimes/native_runtime.hpp"

namespace loopscope::probes::libuv {

/// What only the program around libuv can tell.
class Embedder {
 public:
  virtual ~Embedder() = default;
  /// Whether a uv_run that this function has called serves one wait, and is not the thread's loop.
  virtual bool runs_private_loop(std::string_view /*caller*/) const { return false; }
  /// Tells a job from an earlier one at the same address.
  virtual std::uint64_t job_identity(const Memory& /*memory*/, Address /*request*/) const { return 0; }
  /// The kind of a job that has been found in the pool, and not by a probe.
  virtual std::string kind_of_found_job(const Memory& memory, job_facts facts) = 0;
};

/// What one file of libuv tells by itself.
struct Binary {
  explicit Binary(const ElfFile& elf);

  Internals internals;
  RunFunction run;
  FrameShape run_shape;
  std::array<FrameShape, trace::phase_names.size()> phase_shapes{};
};

/// libuv as one process has loaded it.
class Library {
 public:
  Library(NativeRuntime& runtime, Embedder& embedder, const Module& module);

  NativeRuntime& runtime() const { return runtime_; }
  Embedder& embedder() const { return embedder_; }
  Process& process() const { return runtime_.process(); }
  const Memory& memory() const { return runtime_.memory(); }
  Modules& modules() const { return runtime_.modules(); }
  const Module& module() const { return module_; }
  const Internals& internals() const { return binary_.internals; }
  const RunFunction& run() const { return binary_.run; }
  const FrameShape& run_shape() const { return binary_.run_shape; }
  const FrameShape& phase_shape(trace::Phase phase) const {
    return binary_.phase_shapes.at(static_cast<std::size_t>(phase));
  }

  /// Null for an item that was not found.
  Address locate(const Internals::Item& item) const {
    return item ? module_.locate(item->address) : Address{};
  }
  /// Null until the program has asked for it.
  Address default_loop() const;
  bool is_loop(Address candidate) const;

 private:
  NativeRuntime& runtime_;
  Embedder& embedder_;
  const Module& module_;
  const Binary& binary_;
};

}  // namespace loopscope::probes::libuv
