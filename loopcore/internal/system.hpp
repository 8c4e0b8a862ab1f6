// Small wrappers around the system's calls.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <ctime>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace loopcore::detail {

inline std::uint64_t now_ns() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

inline std::error_code last_error() { return {errno, std::system_category()}; }

[[noreturn, gnu::noinline]] inline void fail(std::error_code error, std::string_view action,
                                             std::string_view object = {}) {
  std::string message = "cannot " + std::string(action);
  if (!object.empty()) message.append(" ").append(object);
  throw std::system_error(error, message);
}

/// Passes on a call's result, or throws errno as "cannot ACTION OBJECT".
template <class T>
T checked(T result, std::string_view action, std::string_view object = {}) {
  if (result < 0) fail(last_error(), action, object);
  return result;
}

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

template <class F>
class AtExit {
 public:
  explicit AtExit(F action) : action_(std::move(action)) {}
  AtExit(const AtExit&) = delete;
  ~AtExit() { action_(); }

 private:
  F action_;
};

}  // namespace loopcore::detail
