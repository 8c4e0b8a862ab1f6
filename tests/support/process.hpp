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
  /// The same on stderr.
  std::string error_line_after(std::string_view text);
  /// Offers the lines of stdout, from where the last call stopped, until one is taken.
  void wait_for_line(const std::function<bool(const std::string&)>& takes);
  /// Closes its stdin first.
  Outcome wait_for_exit();

 private:
  void wait_until(const std::function<bool()>& done, const std::string& what);

  std::string line_after(const std::string& stream, std::string_view text);

  std::string name_;
  pid_t pid_ = 0;
  Descriptor exited_;
  Descriptor in_;
  Descriptor out_;
  Descriptor err_;
  Outcome outcome_;
  std::size_t offered_ = 0;
};

Outcome run(const Command& command);

/// Polls a condition that nothing announces. If it never holds, this throws, with what `describe` gives.
void eventually(const std::function<bool()>& holds, const std::function<std::string()>& describe);

}  // namespace loopscope::testing_support
