#include "cli/output/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

#include "cli/output/terminal.hpp"
#include "cli/tracing/invoking_user.hpp"
#include "cli/tracing/stop_signals.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

constexpr mode_t owner_only = 0600;
constexpr mode_t as_umask_allows = 0666;

bool same_file(const struct stat& one, const struct stat& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

std::string explain(int error, const std::filesystem::path& path) {
  const std::string folder = path.has_parent_path() ? path.parent_path().string() : ".";
  switch (error) {
    case ENOENT:
      if (access(folder.c_str(), F_OK) == 0) return "no file can be created there. Choose another path.";
      return fmt::format("there is no folder '{0}' to hold it. Create one with: mkdir -p '{0}'", folder);
    case ENOTDIR:
      return fmt::format("'{}' is not a folder. Choose another path.", folder);
    case ENXIO:
      return "nothing reads it. Start its reader first, or choose another path.";
    case EISDIR:
      return "it is a folder. Give the name of a file.";
    case EACCES:
    case EPERM:
      return fmt::format("permission denied{}. Choose a path that you may write, such as one in /tmp.",
                         invoking_user() ? " (under sudo, files are written as the user who ran it)" : "");
    case ENOSPC:
    case EDQUOT:
      return "the disk is full. Free some space, or choose a path on another disk.";
    case ENOBUFS:
      return "its reader does not keep up, so the rest is dropped. Write to a file.";
    case EBADF:
      return "it is closed. Name a file.";
    case EFBIG:
      return "it reached the limit on a file's size. Raise 'ulimit -f', or choose a path on another disk.";
    default:
      return fmt::format("{}. Choose another path.", std::generic_category().message(error));
  }
}

/// A traced process that shares our stdout may make it non-blocking.
void wait_until_writable(int descriptor) {
  pollfd request{.fd = descriptor, .events = POLLOUT};
  poll(&request, 1, -1);
}

/// A FIFO cannot be opened until it has a reader, and a stop signal must end that wait.
int open_existing(const std::filesystem::path& path, int flags, mode_t mode) {
  std::error_code ignored;
  if (!std::filesystem::is_fifo(path, ignored)) return open(path.c_str(), flags, mode);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    const int opened = open(path.c_str(), flags | O_NONBLOCK, mode);
    if (opened >= 0 || errno != ENXIO || StopSignals::received()) return opened;
  }
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path path, Kind kind)
    : path_(std::move(path)), kind_(kind), descriptor_(open_path()) {
  if (fstat(descriptor_.get(), &status_) != 0) {
    const int error = errno;
    const AsInvokingUser as_user;
    if (created_ && !is_stdout()) unlink(path_.c_str());
    fail(error);
  }
  if (kind_ != Kind::document) return;
  if (path_.extension() == ".gz") gzip_.emplace();
  if (is_own_file()) begin_draft();
}

OutputFile::~OutputFile() {
  // A recording that lacks even its start would not open.
  if ((created_ || replaced_) && !written_ && !draft_ && is_own_file()) discard();
}

void OutputFile::begin_draft() {
  descriptor_ = {};
  if (created_) discard();
  try {
    draft_.emplace(path_, status_);
  } catch (const std::system_error& error) {
    fail(error.code().value());
  }
}

Descriptor OutputFile::open_path() {
  if (path_.empty()) throw UsageError("the output's name is empty. Give a path, or - for stdout.");
  const AsInvokingUser as_user;
  constexpr int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
  const mode_t mode = kind_ == Kind::recording ? owner_only : as_umask_allows;
  int opened =
      is_stdout() ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open(path_.c_str(), flags | O_EXCL, mode);
  created_ = opened >= 0;
  if (opened < 0 && errno == EEXIST) opened = open_existing(path_, flags, mode);
  if (opened < 0) fail(errno);
  return Descriptor(opened);
}

void OutputFile::refuse_same_file(const std::filesystem::path& other, std::string_view role) const {
  if (!S_ISREG(status_.st_mode)) return;
  struct stat status {};
  const bool is_yet_to_appear = draft_ && created_;
  if (is_yet_to_appear ? resolved(other) != resolved(path_)
                       : stat(other.c_str(), &status) != 0 || !same_file(status, status_)) {
    return;
  }
  throw UsageError(
      fmt::format("the output would overwrite {}, '{}'. Give it a path of its own.", role, other.string()));
}

void OutputFile::write(std::string_view bytes) {
  size_ += bytes.size();
  send(gzip_ ? gzip_->compress(bytes, /*is_last=*/false) : bytes);
}

void OutputFile::send(std::string_view bytes) {
  if (!replaced_) replace_contents();
  if (background_) return send_in_background(*background_, bytes);
  // What was said on stderr comes first, where both go to one place.
  if (is_stdout() && !is_live_) flush_status();
  const int descriptor = draft_ ? draft_->descriptor() : descriptor_.get();
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      wait_until_writable(descriptor);
    } else if (errno != EINTR) {
      fail(errno);
    }
  }
  written_ = true;
}

void OutputFile::write_in_background() {
  is_live_ = true;
  if (draft_ || !may_block(descriptor_.get())) return;
  background_.emplace(std::move(descriptor_));
}

void OutputFile::send_in_background(BackgroundWriter& writer, std::string_view bytes) const {
  constexpr std::size_t max_backlog = std::size_t{64} << 20;
  if (const int error = writer.error()) fail(error);
  if (writer.backlog() > max_backlog) fail(ENOBUFS);
  writer.add(bytes);
}

void OutputFile::finish() {
  send(gzip_ ? gzip_->compress("", /*is_last=*/true) : "");
  constexpr std::chrono::seconds patience(10);
  if (!drain(patience)) fail(ENOBUFS);
  if (background_ && background_->error() != 0) fail(background_->error());
  try {
    if (draft_) draft_->publish();
  } catch (const std::system_error& error) {
    fail(error.code().value());
  }
  // Network file systems hold their errors back until a close, and closing a copy is enough.
  if (is_own_file() && !draft_ && close(dup(descriptor_.get())) != 0) fail(errno);
}

void OutputFile::replace_contents() {
  if (kind_ == Kind::recording && is_own_file() && !created_) {
    if (fchmod(descriptor_.get(), owner_only) != 0 || ftruncate(descriptor_.get(), 0) != 0) fail(errno);
  }
  replaced_ = true;
}

void OutputFile::discard() const {
  const AsInvokingUser as_user;
  struct stat now {};
  if (lstat(path_.c_str(), &now) == 0 && same_file(now, status_)) unlink(path_.c_str());
}

void OutputFile::fail(int error) const {
  if (error == EPIPE && is_stdout()) throw OutputClosed();
  const std::string name = is_stdout() ? "to stdout" : fmt::format("'{}'", path_.string());
  throw Error(fmt::format("cannot write {}: {}", name, explain(error, path_)));
}

}  // namespace loopscope::cli
