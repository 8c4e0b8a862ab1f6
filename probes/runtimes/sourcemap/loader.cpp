#include "probes/runtimes/sourcemap/loader.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <unistd.h>
#include <algorithm>

#include "probes/process/files.hpp"
#include "probes/runtimes/v8/script_text.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

[[noreturn]] void refuse_size(const std::string& what) {
  throw Error(fmt::format("{} is larger than {} MB", what, max_map_size >> 20));
}

/// In place, since there may be hundreds of megabytes.
std::string from_base64(std::string text, std::size_t start) {
  std::size_t size = 0;
  unsigned pending = 0;
  int bits = 0;
  for (const char digit : std::string_view(text).substr(start, text.find('=', start) - start)) {
    const int value = base64_value(digit);
    if (value < 0) throw Error("it is not base64");
    pending = pending << 6 | static_cast<unsigned>(value);
    if ((bits += 6) >= 8) text[size++] = static_cast<char>(pending >> (bits -= 8));
  }
  text.resize(size);
  return text;
}

std::string data_in(std::string url) {
  const std::size_t comma = url.find(',');
  if (comma == std::string::npos) throw Error("its data: URL holds no data");
  if (std::string_view(url).substr(0, comma).ends_with(";base64"))
    return from_base64(std::move(url), comma + 1);
  return v8::percent_decoded(std::string_view(url).substr(comma + 1));
}

class FileOnDisk {
 public:
  FileOnDisk(const Descriptor& root, const std::filesystem::path& path)
      : path_(path), file_(open_plain_file(root, path)) {
    if (::fstat(file_.get(), &status_) != 0) fail();
    if (static_cast<std::size_t>(status_.st_size) > max_map_size) refuse_size(path_);
  }

  std::string read() const {
    std::string text(status_.st_size, '\0');
    if (::pread(file_.get(), text.data(), text.size(), 0) != status_.st_size) fail();
    return text;
  }

  /// How long ago it was last written or moved. Unlike its modification time, no tool can set this.
  trace::Duration age() const {
    return std::chrono::system_clock::now().time_since_epoch() -
           std::chrono::seconds(status_.st_ctim.tv_sec) - trace::Duration(status_.st_ctim.tv_nsec);
  }

 private:
  [[noreturn]] void fail() const { throw Error(path_ + " cannot be read"); }

  std::string path_;
  Descriptor file_;
  struct stat status_ {};
};

/// The script on disk must be the one in memory, but for what a loader has put before its first line. Returns
/// the length of that.
std::uint32_t match_script(const FileOnDisk& script, const std::string& in_memory) {
  constexpr std::size_t longest_wrapper = 1024;
  std::string on_disk = script.read();
  on_disk.erase(std::min(on_disk.rfind(map_comment_key), on_disk.size()));
  std::erase_if(on_disk, [](char byte) { return isascii(byte) == 0; });
  const std::size_t wrapper = in_memory.size() - on_disk.size();
  if (!in_memory.ends_with(on_disk) || wrapper > std::min(longest_wrapper, in_memory.find('\n')))
    throw Error("the script on disk is not the one that runs");
  return static_cast<std::uint32_t>(wrapper);
}

/// A deploy may have replaced the map, and not yet the script.
void refuse_later_map(const Process& process, const FileOnDisk& script, const FileOnDisk& map) {
  // The kernel gives a process's start in steps of 10 ms.
  constexpr std::chrono::milliseconds error(30);
  const auto started = process.age_of(process.pid());
  if (started && script.age() > *started - error && map.age() < *started - error)
    throw Error("it has changed since the process started, and the script has not");
}

SourceMap load_file(const Process& process, const std::string& script_path, const std::filesystem::path& path,
                    std::string code) {
  const Descriptor root = process.open_root();
  const FileOnDisk file(root, path);
  const FileOnDisk script(root, script_path);
  const auto lines = std::ranges::count(code, '\n') + std::ranges::count(code, '\r') + 1;
  const std::uint32_t wrapper = match_script(script, std::exchange(code, {}));
  refuse_later_map(process, script, file);
  SourceMap map(file.read(), path.parent_path(), wrapper);
  // Line separators outside ASCII are not counted here, and a few scripts hold some.
  constexpr int uncounted_lines = 16;
  if (map.last_line() > lines + uncounted_lines) throw Error("it is for a longer script");
  return map;
}

}  // namespace

SourceMap load_source_map(const Process& process, const std::string& script, MapComment comment) {
  if (comment.is_too_long) refuse_size("it");
  const std::filesystem::path folder = std::filesystem::path(script).parent_path();
  const std::string& url = comment.url;
  if (url.starts_with("data:")) return {data_in(std::move(comment.url)), folder};
  const bool is_file_url = url.starts_with("file://");
  if (!is_file_url && url.find("://") != std::string::npos)
    throw Error("it is on a server, and loopscope fetches nothing");
  const std::filesystem::path path =
      (folder / v8::path_of_script(is_file_url ? url : "file://" + url)).lexically_normal();
  return load_file(process, script, path, std::move(comment.code));
}

}  // namespace loopscope::probes
