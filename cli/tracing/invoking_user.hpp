#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace loopscope::cli {

struct User {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string name;  ///< empty, like `home`, when the user database does not know the id
  std::string home;
};

/// Who ran sudo. Empty when we are not root, when there was no sudo, and when root ran it.
std::optional<User> invoking_user();

/// Makes this process the user's for good, before it runs their command. False, with errno, if it cannot.
bool become(const User& user);

/// While it lives, this thread opens, creates and removes files as that user, if there is one.
class AsUser {
 public:
  explicit AsUser(const std::optional<User>& user);
  ~AsUser();
  AsUser(const AsUser&) = delete;
  AsUser& operator=(const AsUser&) = delete;

 private:
  std::optional<User> before_;
};

struct AsInvokingUser : AsUser {
  AsInvokingUser() : AsUser(invoking_user()) {}
};

}  // namespace loopscope::cli
