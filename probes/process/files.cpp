#include "probes/process/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "trace/error.hpp"

namespace loopscope::probes {

Descriptor open_plain_file(const Descriptor& root, const std::filesystem::path& path) {
  const auto fail = [&](std::string_view reason) {
    throw Error(fmt::format("{}: {}", path.string(), reason));
  };
  open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  const Descriptor place(
      static_cast<int>(::syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how)));
  struct stat status {};
  if (!place || ::fstat(place.get(), &status) != 0) fail(std::generic_category().message(errno));
  if (!S_ISREG(status.st_mode) || status.st_size == 0) fail("not a file with content");
  Descriptor file(
      ::open(fmt::format("/proc/self/fd/{}", place.get()).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) fail(std::generic_category().message(errno));
  return file;
}

std::filesystem::path path_of(const Descriptor& file) {
  std::error_code too_long;
  return std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", file.get()), too_long);
}

}  // namespace loopscope::probes
