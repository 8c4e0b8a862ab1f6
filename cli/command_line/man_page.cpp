#include "cli/command_line/man_page.hpp"

#include <fmt/format.h>

#include <sstream>

namespace loopscope::cli {
namespace {

/// Text that roff prints as it is, so that it can be searched for and pasted into a shell.
std::string roff_text(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        result += "\\e";
        break;
      case '-':
        result += "\\-";
        break;
      case '\'':
        result += "\\(aq";
        break;
      case '`':
        result += "\\(ga";
        break;
      case '^':
        result += "\\(ha";
        break;
      case '~':
        result += "\\(ti";
        break;
      case '.':
        result += result.empty() ? "\\&." : ".";
        break;
      default:
        result += letter;
    }
  }
  return result;
}

std::string roff_bold(std::string_view text) { return fmt::format("\\fB{}\\fR", roff_text(text)); }
std::string roff_italic(std::string_view text) { return fmt::format("\\fI{}\\fR", roff_text(text)); }

std::string roff_flags(const Option& option, std::string_view separator) {
  std::vector<std::string> spellings;
  std::istringstream flags(option.flags);
  for (std::string flag; std::getline(flags, flag, ',');) spellings.push_back(roff_bold(flag));
  return fmt::format("{}{}", fmt::join(spellings, separator),
                     option.value_name.empty() ? "" : " " + roff_italic(option.value_name));
}

std::string roff_synopsis(const Verb& verb) {
  std::string line = roff_bold("loopscope " + verb.name);
  for (const Positional& positional : verb.positionals) {
    const std::string name = roff_italic(positional.name);
    line += positional.required ? " " + name : " [" + name + "]";
  }
  for (const Option& option : verb.options) {
    if (option.required) line += " " + roff_flags(option, "|");
  }
  if (!verb.options.empty()) line += fmt::format(" [{}...]", roff_italic("OPTION"));
  if (verb.command) line += fmt::format(" [{} {}...]", roff_bold("--"), roff_italic("COMMAND"));
  return line;
}

std::string roff_entry(const std::string& tag, const std::string& help, const Choices& choices) {
  std::string entry = fmt::format(".TP\n{}\n{}.\n", tag, roff_text(help));
  bool help_names_all = true;
  std::vector<std::string> names;
  for (const std::string_view choice : choices) {
    help_names_all = help_names_all && help.find(choice) != std::string::npos;
    names.push_back(roff_bold(choice));
  }
  if (!help_names_all) entry += fmt::format("Choices: {}.\n", fmt::join(names, ", "));
  return entry;
}

std::string roff_examples(const std::string& examples) {
  if (examples.empty()) return "";
  std::string text = ".PP\nExamples:\n.EX\n";
  std::istringstream lines(examples);
  for (std::string line; std::getline(lines, line);) text += roff_text(line) + "\n";
  return text + ".EE\n";
}

}  // namespace

std::string verbs_as_roff(const std::vector<Verb>& verbs) {
  std::string page;
  for (const Verb& verb : verbs) {
    page += fmt::format(".SS {}\n{}\n.PP\n{}\n", roff_text(verb.name), roff_synopsis(verb),
                        roff_text(verb.summary + (verb.summary.ends_with('?') ? "" : ".")));
    for (const Positional& positional : verb.positionals)
      page += roff_entry(roff_italic(positional.name), positional.help, positional.choices);
    for (const Option& option : verb.options)
      page += roff_entry(roff_flags(option, ", "), option.help, option.choices);
    page += roff_examples(verb.examples);
  }
  return page;
}

}  // namespace loopscope::cli
