#include "probes/runtimes/sourcemap/loader.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "probes/runtimes/v8/script_text.hpp"
#include "trace/descriptor.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

constexpr off_t max_map_size = 32 << 20;

std::string from_base64(std::string_view digits) {
  std::string bytes;
  unsigned pending = 0;
  int bits = 0;
  for (const char digit : digits.substr(0, digits.find('='))) {
    const int value = base64_value(digit);
    if (value < 0) throw Error("it is not base64");
    pending = pending << 6 | static_cast<unsigned>(value);
    if ((bits += 6) >= 8) bytes += static_cast<char>(pending >> (bits -= 8));
  }
  return bytes;
}

std::string data_in(std::string_view url) {
  const std::size_t comma = url.find(',');
  if (comma == std::string_view::npos) throw Error("its data: URL holds no data");
  const std::string_view data = url.substr(comma + 1);
  return url.substr(0, comma).ends_with(";base64") ? from_base64(data) : v8::percent_decoded(data);
}

/// The process chose the path, so it is kept within the process's own root, and must be a plain file:
/// merely opening a device can do harm.
std::string read_file_of(const Process& process, const std::filesystem::path& path) {
  const Descriptor root = process.open_root();
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  const Descriptor place(
      static_cast<int>(::syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how)));
  const auto fail = [&](std::string_view reason) {
    throw Error(fmt::format("{}: {}", path.string(), reason));
  };
  struct stat status {};
  if (!place || ::fstat(place.get(), &status) != 0) fail(std::generic_category().message(errno));
  if (!S_ISREG(status.st_mode) || status.st_size == 0) fail("not a file with content");
  if (status.st_size > max_map_size) fail(fmt::format("larger than {} MB", max_map_size >> 20));
  const Descriptor file(
      ::open(fmt::format("/proc/self/fd/{}", place.get()).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string text(status.st_size, '\0');
  if (::read(file.get(), text.data(), text.size()) != status.st_size) fail("it cannot be read");
  return text;
}

}  // namespace

SourceMap load_source_map(const Process& process, const std::string& script, const std::string& url) {
  const std::filesystem::path folder = std::filesystem::path(script).parent_path();
  if (url.starts_with("data:")) return {data_in(url), folder};
  const bool is_file_url = url.starts_with("file://");
  if (!is_file_url && url.find("://") != std::string::npos)
    throw Error("it is on a server, and loopscope fetches nothing");
  const std::filesystem::path path =
      (folder / v8::path_of_script(is_file_url ? url : "file://" + url)).lexically_normal();
  return {read_file_of(process, path), path.parent_path()};
}

}  // namespace loopscope::probes
