#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "cli/output/output_file.hpp"

namespace loopscope::cli {

/// Lines for stdout, which wait here while its reader is slow, so that the tracing never does.
class LineQueue {
 public:
  LineQueue() { output_.write_in_background(); }

  /// Past 4 MB of waiting lines, this one is dropped.
  void add(const std::string& line);
  /// Throws if an earlier line could not be written.
  void check() { output_.write(""); }
  /// Waits for the lines to be written, unless the reader has stopped.
  void flush() { output_.drain(patience_for_text); }
  std::uint64_t dropped() const { return dropped_; }

 private:
  OutputFile output_{OutputFile::standard_output};
  std::uint64_t dropped_ = 0;
};

}  // namespace loopscope::cli
