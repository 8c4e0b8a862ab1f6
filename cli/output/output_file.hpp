#pragma once

#include <sys/stat.h>

#include <exception>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "cli/output/background_writer.hpp"
#include "cli/output/draft.hpp"
#include "exporters/gzip.hpp"
#include "trace/byte_sink.hpp"
#include "trace/descriptor.hpp"

namespace loopscope::cli {

/// Whoever read stdout has gone, as `head` does. That is no failure, and needs no message.
class OutputClosed : public std::exception {};

/// A file, a device, a FIFO or stdout. It is opened at once, so that a bad path fails before any work is
/// done.
class OutputFile final : public trace::ByteSink {
 public:
  enum class Kind {
    document,   ///< a file appears, or changes, only at finish(); gzip if its name ends in .gz
    recording,  ///< mode 0600; the first write replaces what the file held, and what was written is kept
  };
  static constexpr std::string_view standard_output = "-";

  explicit OutputFile(std::filesystem::path path, Kind kind = Kind::document);
  ~OutputFile() override;
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  /// Throws UsageError if `other` is this regular file under any name. `role` is, say, "the recording".
  void refuse_same_file(const std::filesystem::path& other, std::string_view role) const;

  /// For output beside tracing. From now on, write() never waits for a reader, and fails at a backlog of 64
  /// MB.
  void write_in_background();
  void write(std::string_view bytes) override;
  std::size_t backlog() const { return background_ ? background_->backlog() : 0; }
  /// As BackgroundWriter::drain.
  bool drain(std::chrono::seconds patience) { return !background_ || background_->drain(patience); }
  /// Declares the output whole.
  void finish();

  const std::filesystem::path& path() const { return path_; }
  bool is_stdout() const { return path_ == standard_output; }
  bool is_own_file() const { return !is_stdout() && S_ISREG(status_.st_mode); }
  bool is_terminal() const { return isatty(descriptor_.get()) == 1; }
  /// What has been written, before gzip.
  std::uint64_t size() const { return size_; }

 private:
  Descriptor open_path();
  void begin_draft();
  void send(std::string_view bytes);
  void send_in_background(BackgroundWriter& writer, std::string_view bytes) const;
  void replace_contents();
  void discard() const;
  [[noreturn]] void fail(int error) const;

  std::filesystem::path path_;
  Kind kind_;
  bool created_ = false;
  bool replaced_ = false;  ///< what the file held before is gone
  bool written_ = false;   ///< a write has succeeded
  bool is_live_ = false;
  Descriptor descriptor_;
  struct stat status_ {};
  std::uint64_t size_ = 0;
  std::optional<Draft> draft_;
  std::optional<exporters::Gzip> gzip_;
  std::optional<BackgroundWriter> background_;
};

}  // namespace loopscope::cli
