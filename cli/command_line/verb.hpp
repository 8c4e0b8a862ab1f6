// How a verb describes its command line, for the parser, the help, the man page and shell completion.
// Handlers throw UsageError, and all run before Verb::run.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace loopscope::cli {

enum ExitStatus : int { exit_done = 0, exit_check_failed = 1, exit_bad_usage = 2, exit_cannot = 3 };

using Handler = std::function<void(const std::string& value)>;

using Choices = std::vector<std::string_view>;

/// A value named FILE, OUT, FOLDER or PID completes as one, and one named like A[,A...] as a list.
struct Option {
  std::string flags;       ///< such as "-o,--output"
  std::string value_name;  ///< empty for a switch, whose handler gets ""
  std::string help;
  Handler handle;  ///< gets the last value that is given, or with `repeats` each
  bool required = false;
  bool repeats = false;
  Choices choices;  ///< all that `handle` takes, if that is a fixed list
};

struct Positional {
  std::string name;
  std::string help;
  Handler handle;
  bool required = true;
  Choices choices;  ///< without any, it is a file
};

struct Verb {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::vector<Positional> positionals;
  /// Set by a verb that takes `-- COMMAND...`. Called only if there is a command, with its words untouched.
  std::function<void(std::vector<std::string> words)> command;
  std::string examples;  ///< ends the verb's help
  std::function<int()> run;
};

Verb record_verb();
Verb report_verb();
Verb export_verb();
Verb inspect_verb();
Verb top_verb();
Verb watch_verb();
Verb check_verb();
Verb diff_verb();
Verb ps_verb();
Verb doctor_verb();
Verb demo_verb();

}  // namespace loopscope::cli
