// The only file that includes CLI11, which is slow to compile.
#include "cli/command_line/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/command_line/completion.hpp"
#include "cli/command_line/man_page.hpp"
#include "cli/output/output_file.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

using Words = std::vector<std::string>;

/// A handler's complaint is about a value, so this adds whose value it was.
Handler naming(const std::string& flags, const Handler& handle) {
  return [name = flags.substr(flags.rfind(',') + 1), handle](const std::string& value) {
    try {
      handle(value);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", name, error.what()));
    }
  };
}

void add_option(CLI::App& app, const Option& option) {
  const Handler handle = naming(option.flags, option.handle);
  if (option.value_name.empty()) {
    app.add_flag_callback(
        option.flags, [handle] { handle(""); }, option.help);
    return;
  }
  app.add_option_function<std::string>(option.flags, handle, option.help)
      ->type_name(option.value_name)
      ->required(option.required)
      ->trigger_on_parse(option.repeats)
      ->take_last();
}

void add_verb(CLI::App& program, const Verb& verb) {
  CLI::App& app = *program.add_subcommand(verb.name, verb.summary)->group("Verbs");
  for (const Option& option : verb.options) add_option(app, option);
  for (const Positional& positional : verb.positionals) {
    app.add_option_function<std::string>(positional.name, positional.handle, positional.help)
        ->type_name("")
        ->required(positional.required);
  }
  std::string footer;
  if (verb.command) {
    app.prefix_command(verb.positionals.empty());
    footer = "Everything after -- is the command to run.\n\n";
  }
  if (!verb.examples.empty()) footer += "Examples:\n" + verb.examples;
  app.footer(footer);
}

const Verb& find_verb(const std::vector<Verb>& verbs, const std::string& name) {
  const auto found = std::ranges::find(verbs, name, &Verb::name);
  if (found != verbs.end()) return *found;
  Words names;
  for (const Verb& verb : verbs) names.push_back(verb.name);
  throw UsageError(fmt::format("'{}' is not a verb. Use one of: {}.", name, fmt::join(names, ", ")));
}

/// Removes `--` and what follows it, which the parser must not interpret.
Words take_tail(Words& words) {
  const auto dashes = std::ranges::find(words, "--");
  Words tail(dashes, words.end());
  words.erase(dashes, words.end());
  return tail;
}

/// Makes one value of the ids in `-p 1 2`, which is what `-p $(pgrep node)` comes to.
void join_process_ids(const Verb& verb, Words& words) {
  const auto is_ids = [](const std::string& word) {
    return !word.empty() && word.find_first_not_of("0123456789, \n") == std::string::npos;
  };
  const auto takes_value = [&](const std::string& word) {
    return std::ranges::any_of(verb.options, [&](const Option& option) {
      return !option.value_name.empty() &&
             ("," + option.flags + ",").find("," + word + ",") != std::string::npos;
    });
  };
  // The first word that is neither an option nor its value starts a command, whose words are its own.
  for (std::size_t at = 1; at < words.size() && words[at].starts_with('-'); ++at) {
    const bool is_pid = words[at].starts_with("-p") || words[at].starts_with("--pid");
    if (takes_value(words[at])) ++at;
    while (is_pid && at + 1 < words.size() && is_ids(words[at + 1])) {
      words[at] += "," + words[at + 1];
      words.erase(words.begin() + static_cast<std::ptrdiff_t>(at) + 1);
    }
  }
}

/// A command may also start without `--`, at the first word that is no option. A `--` is then its own.
void pass_command(const Verb& verb, Words command, const Words& tail) {
  if (!command.empty() && command.front().starts_with('-')) {
    throw UsageError(
        fmt::format("{0} has no option {1}. See 'loopscope {0} --help'.", verb.name, command[0]));
  }
  if (!tail.empty()) command.insert(command.end(), tail.begin() + (command.empty() ? 1 : 0), tail.end());
  if (!command.empty()) verb.command(std::move(command));
}

int print(std::string_view text) {
  OutputFile(OutputFile::standard_output).write(text);
  return exit_done;
}

}  // namespace

int run_command_line(const std::vector<Verb>& verbs, Words words) {
  // The files in packaging/ ask for these two.
  if (!words.empty() && words.front() == "__complete")
    return print(completion(verbs, std::span(words).subspan(1)));
  if (!words.empty() && words.front() == "__manual") return print(verbs_as_roff(verbs));

  CLI::App program("Tells you what an event loop is doing, and why it is stuck.", "loopscope");
  program.set_version_flag("-V,--version", "loopscope " LOOPSCOPE_VERSION, "Print the version and exit");
  program.require_subcommand(0, 1);
  program.get_formatter()->label("SUBCOMMAND", "VERB");
  for (const Verb& verb : verbs) add_verb(program, verb);
  program.footer("Run 'loopscope VERB --help' for a verb's options.");

  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const bool has_verb = !words.empty() && !words.front().starts_with('-');
  const Verb* verb = has_verb ? &find_verb(verbs, words.front()) : nullptr;
  const Words tail = verb != nullptr && verb->command ? take_tail(words) : Words{};

  if (verb != nullptr) join_process_ids(*verb, words);
  try {
    program.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return print(program.help());
  } catch (const CLI::CallForVersion&) {
    return print(program.version() + "\n");
  } catch (const CLI::ParseError& error) {
    throw UsageError(
        fmt::format("{}. See 'loopscope {}--help'.", error.what(), verb != nullptr ? verb->name + " " : ""));
  }
  if (verb == nullptr) return print(program.help());
  if (verb->command) pass_command(*verb, program.get_subcommand(verb->name)->remaining(), tail);
  return verb->run();
}

}  // namespace loopscope::cli
