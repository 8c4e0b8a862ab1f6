#pragma once

#include "probes/process/core/core_file.hpp"

namespace loopscope::probes {

/// Where to find what a core leaves out.
struct CoreSurroundings {
  std::filesystem::path root = "/";  ///< of the process's paths
  std::filesystem::path executable;  ///< empty for the one that the core names
};

/// The programs and libraries that a core names, each checked to be the build that the process ran.
class CoreBinaries {
 public:
  /// Throws Error, with the fix, if the executable is missing or is another build.
  CoreBinaries(const CoreFile& core, const CoreSurroundings& surroundings);

  /// Of the files that can be used, by address.
  const std::vector<Mapping>& mappings() const { return mappings_; }
  /// Empty for any other mapping.
  Descriptor open(const Mapping& mapping) const;
  /// What the process saw in one of them, unless it had written there.
  bool read(Address from, void* out, std::size_t size) const;
  const Descriptor& root() const { return root_; }
  /// Sentences on the libraries that cannot be used, or could not be checked.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  Descriptor root_;
  std::vector<Descriptor> files_;  ///< by their made-up inode, which counts from 1
  std::vector<Mapping> mappings_;
  std::vector<std::string> notes_;
};

}  // namespace loopscope::probes
