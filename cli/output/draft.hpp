#pragma once

#include <sys/stat.h>

#include <filesystem>

#include "trace/descriptor.hpp"

namespace loopscope::cli {

/// A file with no name, in which a document grows until it is whole. However the process ends before that,
/// nothing is left behind. Failures are thrown as std::system_error.
class Draft {
 public:
  /// `status` is that of the file at `path`, or of a new file there.
  Draft(std::filesystem::path path, const struct stat& status);

  int descriptor() const { return file_.get(); }
  /// Puts the draft at its path.
  void publish() const;

 private:
  bool may_replace() const;
  bool rename_into_place() const;
  void copy_into_place() const;

  std::filesystem::path path_;
  struct stat status_;
  Descriptor file_;
};

}  // namespace loopscope::cli
