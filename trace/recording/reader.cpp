#include "trace/recording/reader.hpp"

#include <endian.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "trace/error.hpp"
#include "trace/recording/chunk_decoder.hpp"
#include "trace/recording/v1_decoder.hpp"

namespace loopscope::trace {
namespace {

constexpr std::string_view how_to_record = "Make one with `loopscope record -o FILE`.";

std::uint32_t word_at(std::string_view bytes) {
  std::uint32_t little_endian = 0;
  std::memcpy(&little_endian, bytes.data(), format::word_size);
  return le32toh(little_endian);
}

class RecordingFile {
 public:
  explicit RecordingFile(const std::filesystem::path& path)
      : name_(path == standard_input ? "stdin" : path.string()),
        file_(path == standard_input ? stdin : std::fopen(path.c_str(), "rbe")) {
    if (file_.get() == stdin && isatty(STDIN_FILENO) == 1)
      throw UsageError("- stands for stdin, which is a terminal. Pipe a recording in, or give its path.");
    if (!file_) fail(errno);
    check_header();
  }

  /// The next chunk unpacked, or nothing where the file stops short of one.
  std::optional<std::string_view> next_chunk() {
    const std::string_view length = read(format::word_size);
    if (length.size() < format::word_size) return std::nullopt;
    const std::size_t packed_size = word_at(length);
    if (packed_size > format::max_chunk_size) throw DamagedChunk();
    const std::string_view packed = read(packed_size);
    if (packed.size() < packed_size) return std::nullopt;

    // zstd's two error values are both larger than any chunk.
    const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size == 0 || size > format::max_chunk_size) throw DamagedChunk();
    unpacked_.resize(size);
    if (ZSTD_decompress(unpacked_.data(), size, packed.data(), packed.size()) != size) throw DamagedChunk();
    return unpacked_;
  }

  std::uint32_t version() const { return version_; }

  double share_read() const {
    struct stat status {};
    if (fstat(fileno(file_.get()), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return 0;
    return static_cast<double>(std::ftell(file_.get())) / static_cast<double>(status.st_size);
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const {
      if (file != stdin) std::fclose(file);
    }
  };

  std::string_view read(std::size_t size) {
    buffer_.resize(size);
    buffer_.resize(std::fread(buffer_.data(), 1, size, file_.get()));
    if (std::ferror(file_.get()) != 0) fail(errno);
    return buffer_;
  }

  [[noreturn]] void fail(int error) const {
    const std::string_view fix =
        error == EACCES ? "A recording is private to its owner: read it as that user, or chown it."
                        : "Give the path of a .loop file that `loopscope record` wrote.";
    throw Error(fmt::format("cannot read {}: {}. {}", name_, std::strerror(error), fix));
  }

  void check_header() {
    const std::size_t header_size = format::magic.size() + format::word_size;
    const std::string_view header = read(header_size);
    if (header.empty()) throw Error(fmt::format("{} is empty, not a recording. {}", name_, how_to_record));
    if (header.front() == '{' || header.front() == '[') {
      throw Error(fmt::format(
          "{} looks like JSON, not a recording. Give the .loop file that `loopscope record` wrote.", name_));
    }
    if (header.starts_with("\x1f\x8b")) {
      throw Error(fmt::format("{} is a gzip file. If it holds a recording, unpack it with gunzip.", name_));
    }
    if (!format::magic.starts_with(header.substr(0, format::magic.size()))) {
      throw Error(fmt::format("{} is not a loopscope recording. {}", name_, how_to_record));
    }
    if (header.size() < header_size) {
      throw Error(
          fmt::format("{} is cut short inside its header, so it holds no events. {}", name_, how_to_record));
    }
    version_ = word_at(header.substr(format::magic.size()));
    if (version_ == 0 || version_ > format::version) {
      throw Error(fmt::format(
          "{} is a recording of format version {}, and this loopscope reads versions 1 to {}. Open it with "
          "{}.",
          name_, version_, format::version, version_ != 0 ? "a newer loopscope" : "the one that wrote it"));
    }
  }

  std::string name_;
  std::unique_ptr<std::FILE, Close> file_;
  std::string buffer_;
  std::string unpacked_;
  std::uint32_t version_ = 0;
};

class Replay {
 public:
  explicit Replay(EventSink& sink) : sink_(sink) {}

  /// True once the recording has ended.
  bool send_chunk(std::uint32_t version, std::string_view chunk) {
    return version == 1 ? send_events(V1Decoder(chunk)) : send_events(ChunkDecoder(chunk, skipped_));
  }

  void note_fault(std::string_view fault) {
    note_skipped();
    note(fmt::format("The recording is {}: only its first {:.3f} s could be read.", fault,
                     std::chrono::duration<double>(latest_).count()));
  }

  Time latest() const { return latest_; }

 private:
  bool send_events(auto decoder) {
    for (Event event; decoder.next(event);) {
      if (event.time < latest_) throw DamagedChunk();
      latest_ = event.time;
      const bool is_last = std::holds_alternative<RecordingEnded>(event.payload);
      if (is_last) note_skipped();
      sink_.on_event(event);
      if (is_last) return true;
    }
    return false;
  }

  void note_skipped() {
    if (skipped_ == 0) return;
    note(fmt::format("A newer loopscope made this recording, and this one does not know {} of its events.",
                     skipped_));
  }

  void note(std::string text) { sink_.on_event({latest_, {}, Note{std::move(text)}}); }

  EventSink& sink_;
  Time latest_{};
  std::uint64_t skipped_ = 0;
};

}  // namespace

Time replay(const std::filesystem::path& file, EventSink& sink, const Progress& progress) {
  RecordingFile recording(file);
  Replay events(sink);
  std::string_view fault = "cut short";
  try {
    while (const auto chunk = recording.next_chunk()) {
      if (events.send_chunk(recording.version(), *chunk)) return events.latest();
      if (progress) progress(recording.share_read());
    }
  } catch (const DamagedChunk&) {
    fault = "damaged";
  }
  events.note_fault(fault);
  return events.latest();
}

}  // namespace loopscope::trace
