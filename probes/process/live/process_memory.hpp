#pragma once

#include <sys/types.h>

#include <mutex>

#include "probes/process/memory.hpp"
#include "probes/process/time_source.hpp"
#include "trace/descriptor.hpp"

namespace loopscope::probes {

/// Any thread may read it.
class ProcessMemory final : public Memory {
 public:
  explicit ProcessMemory(pid_t pid) : pid_(pid) {}
  /// Sets errno when it fails.
  bool read(Address from, void* out, std::size_t size) const override;
  /// Call it after each exec, with /proc/PID/mem if that could be opened.
  void set_image(Descriptor memory_file);
  bool has_image() const { return static_cast<bool>(image_); }
  /// Whether that address space has gone, by an exit or an exec.
  bool is_image_gone() const;

 private:
  bool is_below_stack(Address address) const;

  pid_t pid_;
  mutable std::mutex mutex_;  ///< for what follows
  Descriptor image_;
  Address stack_top_;
  mutable std::optional<Address> stack_floor_;  ///< the main stack is known to reach this far down
  mutable Instant next_stack_check_;
};

}  // namespace loopscope::probes
