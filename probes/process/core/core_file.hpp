#pragma once

#include <filesystem>

#include "probes/arch/convention.hpp"
#include "probes/process/process.hpp"

namespace loopscope::probes {

/// An ELF core, as the kernel and gcore write it. Only its headers are held in memory.
class CoreFile {
 public:
  struct Segment {
    Address start;
    Address end;
    Address dumped_end;  ///< what follows was left out, mostly because a file has it
    std::uint64_t file_offset = 0;
    bool executable = false;
  };

  /// Throws Error, with the cause, unless it is a whole core of this CPU.
  explicit CoreFile(const std::filesystem::path& path);

  /// Null if the core does not mention the address.
  const Segment* segment_at(Address address) const;
  /// False unless one segment holds all of the bytes.
  bool read(Address from, void* out, std::size_t size) const;
  /// From the auxiliary vector. Null if it has no such entry.
  Address auxiliary(std::uint64_t type) const;

  pid_t pid = 0;
  std::string command_line;  ///< its first 80 bytes
  int signal = 0;            ///< that ended the process; 0 if it was dumped alive
  std::map<pid_t, ThreadRegisters> threads;
  std::vector<Mapping> mapped_files;  ///< by address, with no `file` or `executable`

 private:
  void read_note(std::uint32_t type, std::span<const std::byte> content);
  void read_mapped_files(std::span<const std::byte> content);

  Descriptor file_;
  pid_t last_thread_ = 0;          ///< whose further notes follow
  std::vector<Segment> segments_;  ///< by address
  std::map<std::uint64_t, Address> auxiliary_;
};

}  // namespace loopscope::probes
