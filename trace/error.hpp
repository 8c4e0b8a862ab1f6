#pragma once

#include <stdexcept>

namespace loopscope {

/// Cannot trace, read or write. The message says what was found, what is needed, and the fix.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The command line asks for something that makes no sense.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace loopscope
