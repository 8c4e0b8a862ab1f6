#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "cli/output/output_file.hpp"

namespace loopscope::cli {

/// Lines for stdout, which wait here while its reader is slow, so that the tracing never does.
class LineQueue {
 public:
  /// Past 4 MB of waiting lines, this one is dropped.
  void add(const std::string& line);
  /// Writes as much as stdout takes, and waits up to `timeout` each time that it takes none.
  void flush(std::chrono::milliseconds timeout = {});
  std::uint64_t dropped() const { return dropped_; }

 private:
  OutputFile output_{OutputFile::standard_output};
  std::string waiting_;
  std::uint64_t dropped_ = 0;
};

}  // namespace loopscope::cli
