#include "probes/runtimes/sourcemap/loader.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "probes/process/files.hpp"
#include "probes/runtimes/v8/script_text.hpp"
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

std::string read_file_of(const Process& process, const std::filesystem::path& path) {
  const Descriptor file = open_plain_file(process.open_root(), path);
  const off_t size = ::lseek(file.get(), 0, SEEK_END);
  if (size > max_map_size)
    throw Error(fmt::format("{}: larger than {} MB", path.string(), max_map_size >> 20));
  std::string text(std::max<off_t>(size, 0), '\0');
  if (::pread(file.get(), text.data(), text.size(), 0) != size)
    throw Error(path.string() + ": it cannot be read");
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
