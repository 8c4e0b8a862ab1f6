#pragma once

#include "probes/process/core/core_binaries.hpp"

namespace loopscope::probes {

/// A process as it was when its core was written.
class CoreProcess final : public Process, private Memory {
 public:
  /// Throws Error, with the cause and the fix.
  CoreProcess(const std::filesystem::path& path, const CoreSurroundings& surroundings)
      : core_(path), binaries_(core_, surroundings) {}

  pid_t pid() const override { return core_.pid; }
  std::string command_line() const override { return core_.command_line; }

  const Memory& memory() const override { return *this; }
  std::vector<Mapping> mappings() const override;
  Descriptor open_mapped_file(const Mapping& mapping) const override { return binaries_.open(mapping); }
  Descriptor open_root() const override;

  std::vector<pid_t> threads() const override;
  Address stack_top(pid_t tid) const override;
  /// Every thread stands still here. One that was running is outside any syscall.
  std::optional<Sleep> sleep_of(pid_t tid) override;

  Descriptors& descriptors() override { return descriptors_; }

  cpu_registers registers_of(pid_t tid) const;
  const CoreFile& core() const { return core_; }
  const std::vector<std::string>& notes() const { return binaries_.notes(); }

 private:
  bool read(Address from, void* out, std::size_t size) const override;

  CoreFile core_;
  CoreBinaries binaries_;
  Descriptors descriptors_;
};

}  // namespace loopscope::probes
