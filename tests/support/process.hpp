#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "trace/descriptor.hpp"

namespace loopscope::testing_support {

using Arguments = std::vector<std::string>;

Arguments operator+(Arguments first, const Arguments& second);

struct Command {
  Arguments arguments;
  std::map<std::string, std::string> environment;  ///< added to ours, from which sudo's variables are dropped
  std::string folder;                              ///< empty for ours
};

struct Outcome {
  int status = 0;  ///< the exit status, or minus the signal that killed it
  std::string out;
  std::string err;
};

/// A child process on pipes. It is killed at the end of the scope, with the process group that it leads.
/// A wait that fails throws, with everything that the child has printed.
class Process {
 public:
  /// Only a hung test waits this long.
  static constexpr std::chrono::seconds patience{30};

  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool running() const;
  void signal(int number) const;
  /// `text` must fit in a pipe.
  void send(std::string_view text);

  void wait_for_out(std::string_view text);
  void wait_for_err(std::string_view text);
  /// Waits for `text` on stdout, and gives the rest of its line.
  std::string line_after(std::string_view text);
  /// Closes its stdin first.
  Outcome wait_for_exit();

 private:
  void wait_until(const std::function<bool()>& done, const std::string& what);

  std::string name_;
  pid_t pid_ = 0;
  Descriptor exited_;
  Descriptor in_;
  Descriptor out_;
  Descriptor err_;
  Outcome outcome_;
};

Outcome run(const Command& command);

}  // namespace loopscope::testing_support
