#pragma once

#include <filesystem>
#include <string>

namespace loopscope::testing_support {

/// A new folder, removed at the end of the scope. Its name has a space in it, as users' paths do.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::string read(const std::string& name) const;
  void write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace loopscope::testing_support
