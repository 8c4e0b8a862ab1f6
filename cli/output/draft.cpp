#include "cli/output/draft.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <tuple>

#include "cli/tracing/invoking_user.hpp"

namespace loopscope::cli {
namespace {

[[noreturn]] void throw_error(int error) { throw std::system_error(error, std::generic_category()); }

/// Blocks all signals until the end of the scope.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

Descriptor nameless_file_near(const std::filesystem::path& path) {
  const AsInvokingUser as_user;
  const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
  if (Descriptor file{open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR)}) return file;
  // Some file systems have no O_TMPFILE, and a file may be writable in a folder that is not.
  std::string name = std::filesystem::temp_directory_path() / "loopscope-XXXXXX";
  Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (!file) throw_error(errno);
  unlink(name.c_str());
  return file;
}

/// Returns an errno, or 0.
int copy_contents(int from, int to, off_t size) {
  for (off_t done = 0; done < size;) {
    const ssize_t count = sendfile(to, from, &done, size - done);
    if (count <= 0) return count == 0 ? EIO : errno;
  }
  // Network file systems hold their errors back until a close, and closing a copy is enough.
  return ftruncate(to, size) == 0 && close(dup(to)) == 0 ? 0 : errno;
}

}  // namespace

Draft::Draft(std::filesystem::path path, const struct stat& status)
    : path_(std::move(path)), status_(status), file_(nameless_file_near(path_)) {}

void Draft::publish() const {
  const AsInvokingUser as_user;
  const HeldSignals held;
  if (!may_replace() || !rename_into_place()) copy_into_place();
}

/// A new file would cut a link, or take another user's file away from them.
bool Draft::may_replace() const {
  struct stat there {};
  if (lstat(path_.c_str(), &there) != 0) return true;
  return S_ISREG(there.st_mode) && there.st_nlink == 1 &&
         fchown(file_.get(), there.st_uid, there.st_gid) == 0;
}

bool Draft::rename_into_place() const {
  // A link cannot take a name that is in use, and a rename needs a name to start from.
  const std::filesystem::path step = path_.parent_path() / fmt::format(".loopscope-{}", getpid());
  const std::string self = fmt::format("/proc/self/fd/{}", file_.get());
  if (fchmod(file_.get(), status_.st_mode & ACCESSPERMS) != 0 ||
      linkat(AT_FDCWD, self.c_str(), AT_FDCWD, step.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    return false;
  }
  if (std::rename(step.c_str(), path_.c_str()) == 0) return true;
  unlink(step.c_str());
  return false;
}

void Draft::copy_into_place() const {
  const bool is_new = access(path_.c_str(), F_OK) != 0;
  const Descriptor target(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, status_.st_mode & ACCESSPERMS));
  if (!target) throw_error(errno);
  const off_t size = lseek(file_.get(), 0, SEEK_END);
  // Taking the room first lets a full disk fail while the old contents are whole.
  const bool has_room =
      fallocate(target.get(), FALLOC_FL_KEEP_SIZE, 0, size) == 0 || (errno != ENOSPC && errno != EDQUOT);
  const int error = has_room ? copy_contents(file_.get(), target.get(), size) : ENOSPC;
  if (error == 0) return;
  if (has_room) std::ignore = ftruncate(target.get(), 0);
  if (is_new) unlink(path_.c_str());
  throw_error(error);
}

}  // namespace loopscope::cli
