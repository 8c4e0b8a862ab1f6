#pragma once

#include <sys/stat.h>

#include <exception>
#include <filesystem>
#include <string>
#include <string_view>

#include "trace/byte_sink.hpp"
#include "trace/descriptor.hpp"

namespace loopscope::cli {

/// Whoever read stdout has gone, as `head` does. That is no failure, and needs no message.
class OutputClosed : public std::exception {};

/// A file, a device, a FIFO or stdout. It is opened at once, so that a bad path fails before any work is
/// done, but what it holds is kept until the first write. A new file that gets no write is removed.
class OutputFile final : public trace::ByteSink {
 public:
  enum class Kind {
    document,   ///< useless unless whole: it is removed unless finish() is reached
    recording,  ///< mode 0600, and what was written is kept
  };
  static constexpr std::string_view standard_output = "-";

  explicit OutputFile(std::filesystem::path path, Kind kind = Kind::document);
  ~OutputFile() override;
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  /// Throws UsageError if `other` is this regular file under any name. `role` is, say, "the recording".
  void refuse_same_file(const std::filesystem::path& other, std::string_view role) const;

  void write(std::string_view bytes) override;
  /// Declares the output whole.
  void finish();

  const std::filesystem::path& path() const { return path_; }
  bool is_stdout() const { return path_ == standard_output; }

 private:
  Descriptor open_path();
  void replace_contents();
  void discard() const;
  bool is_own_file() const { return !is_stdout() && S_ISREG(status_.st_mode); }
  [[noreturn]] void fail(int error) const;

  std::filesystem::path path_;
  Kind kind_;
  bool created_ = false;
  bool written_ = false;
  bool finished_ = false;
  Descriptor descriptor_;
  struct stat status_ {};
};

}  // namespace loopscope::cli
