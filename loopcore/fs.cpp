#include "loopcore/fs.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "loopcore/internal/system.hpp"

namespace loopcore::fs {
namespace {

using detail::checked;

/// The system would stop at a null byte, and so reach another file than the one named.
const char* c_path(const std::string& path) {
  if (path.find('\0') != std::string::npos)
    detail::fail(std::make_error_code(std::errc::invalid_argument), "use a path that holds a null byte");
  return path.c_str();
}

std::string read_range(const std::string& path, std::uint64_t offset, std::size_t limit) {
  const detail::Fd file(checked(::open(c_path(path), O_RDONLY | O_CLOEXEC), "open", path));
  if (offset != 0) checked(lseek(file.get(), static_cast<off_t>(offset), SEEK_SET), "seek in", path);
  std::string data;
  std::size_t filled = 0;
  while (filled < limit) {
    if (filled == data.size()) data.resize(std::min(limit, std::max<std::size_t>(4096, filled * 2)));
    const auto count = checked(::read(file.get(), &data[filled], data.size() - filled), "read", path);
    if (count == 0) break;
    filled += count;
  }
  data.resize(filled);
  return data;
}

void write_whole(const std::string& path, std::string_view data, int flags) {
  detail::Fd file(checked(::open(c_path(path), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666), "open", path));
  while (!data.empty())
    data.remove_prefix(checked(::write(file.get(), data.data(), data.size()), "write", path));
  checked(::close(file.release()), "write", path);
}

std::vector<std::string> names_in(const std::string& path) {
  DIR* directory = opendir(c_path(path));
  if (!directory) detail::fail(detail::last_error(), "open", path);
  const detail::AtExit close([directory] { closedir(directory); });
  std::vector<std::string> names;
  for (;;) {
    errno = 0;
    const dirent* entry = readdir(directory);
    if (!entry) break;
    if (const std::string_view name = entry->d_name; name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) detail::fail(detail::last_error(), "read", path);
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace

Ticket read_file(Loop& loop, std::string path, Done<std::string> done, Location where) {
  auto work = [path = std::move(path)] { return read_range(path, 0, SIZE_MAX); };
  return queue_work(loop, "fs.read_file", std::move(work), std::move(done), where);
}

Ticket read_part(Loop& loop, std::string path, std::uint64_t offset, std::size_t size, Done<std::string> done,
                 Location where) {
  auto work = [path = std::move(path), offset, size] { return read_range(path, offset, size); };
  return queue_work(loop, "fs.read_part", std::move(work), std::move(done), where);
}

Ticket write_file(Loop& loop, std::string path, std::string data, Done<void> done, Location where) {
  auto work = [path = std::move(path), data = std::move(data)] { write_whole(path, data, O_TRUNC); };
  return queue_work(loop, "fs.write_file", std::move(work), std::move(done), where);
}

Ticket append_file(Loop& loop, std::string path, std::string data, Done<void> done, Location where) {
  auto work = [path = std::move(path), data = std::move(data)] { write_whole(path, data, O_APPEND); };
  return queue_work(loop, "fs.append_file", std::move(work), std::move(done), where);
}

Ticket stat(Loop& loop, std::string path, Done<Status> done, Location where) {
  auto work = [path = std::move(path)] {
    Status status{};
    checked(::stat(c_path(path), &status), "stat", path);
    return status;
  };
  return queue_work(loop, "fs.stat", std::move(work), std::move(done), where);
}

Ticket rename(Loop& loop, std::string from, std::string to, Done<void> done, Location where) {
  auto work = [from = std::move(from), to = std::move(to)] {
    const std::string both = from + " to " + to;
    checked(std::rename(c_path(from), c_path(to)), "rename", both);
  };
  return queue_work(loop, "fs.rename", std::move(work), std::move(done), where);
}

Ticket remove(Loop& loop, std::string path, Done<void> done, Location where) {
  auto work = [path = std::move(path)] { checked(std::remove(c_path(path)), "remove", path); };
  return queue_work(loop, "fs.remove", std::move(work), std::move(done), where);
}

Ticket make_directory(Loop& loop, std::string path, Done<void> done, Location where) {
  auto work = [path = std::move(path)] { checked(mkdir(c_path(path), 0777), "make the directory", path); };
  return queue_work(loop, "fs.make_directory", std::move(work), std::move(done), where);
}

Ticket read_directory(Loop& loop, std::string path, Done<std::vector<std::string>> done, Location where) {
  auto work = [path = std::move(path)] { return names_in(path); };
  return queue_work(loop, "fs.read_directory", std::move(work), std::move(done), where);
}

}  // namespace loopcore::fs
