#include "cli/tracing/invoking_user.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>

namespace loopscope::cli {
namespace {

/// To the calls that set ids, this one means "leave it as it is".
constexpr id_t no_id = static_cast<id_t>(-1);

std::optional<id_t> id_in(const char* variable) {
  const char* value = std::getenv(variable);
  const std::string_view text = value == nullptr ? "" : value;
  id_t id = no_id;
  const char* end = std::from_chars(text.begin(), text.end(), id).ptr;
  return end == text.end() && id != no_id ? std::optional(id) : std::nullopt;
}

std::vector<gid_t> groups_of(const User& user) {
  std::vector<gid_t> groups{user.gid};
  int count = 1;
  while (getgrouplist(user.name.c_str(), user.gid, groups.data(), &count) < 0) groups.resize(count);
  return groups;
}

std::vector<gid_t> own_groups() {
  std::vector<gid_t> groups(std::max(getgroups(0, nullptr), 0));
  groups.resize(std::max(getgroups(static_cast<int>(groups.size()), groups.data()), 0));
  return groups;
}

/// Returns the identity that it replaces.
User take_file_identity(const User& user) {
  User before{.groups = own_groups()};
  // libc's setgroups would change every thread.
  syscall(SYS_setgroups, user.groups.size(), user.groups.data());
  before.gid = static_cast<gid_t>(setfsgid(user.gid));
  before.uid = static_cast<uid_t>(setfsuid(user.uid));
  return before;
}

}  // namespace

std::optional<User> invoking_user() {
  const auto uid = id_in("SUDO_UID");
  const auto gid = id_in("SUDO_GID");
  if (geteuid() != 0 || !uid || !gid || *uid == 0) return std::nullopt;
  User user{.uid = *uid, .gid = *gid, .groups = {*gid}};
  if (const passwd* entry = getpwuid(user.uid)) {
    user.name = entry->pw_name;
    user.home = entry->pw_dir;
    user.groups = groups_of(user);
  }
  return user;
}

bool become(const User& user) {
  if (!user.name.empty()) {
    setenv("USER", user.name.c_str(), 1);
    setenv("LOGNAME", user.name.c_str(), 1);
    setenv("HOME", user.home.c_str(), 1);
  }
  return setgroups(user.groups.size(), user.groups.data()) == 0 && setgid(user.gid) == 0 &&
         setuid(user.uid) == 0;
}

AsUser::AsUser(const std::optional<User>& user) {
  if (user) before_ = take_file_identity(*user);
}

AsUser::~AsUser() {
  if (before_) take_file_identity(*before_);
}

}  // namespace loopscope::cli
