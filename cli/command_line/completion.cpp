#include "cli/command_line/completion.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "exporters/text/words.hpp"
#include "probes/process/live/procfs.hpp"

namespace loopscope::cli {
namespace {

struct Candidate {
  std::string word;
  std::string description;
};
using Candidates = std::vector<Candidate>;

/// Those that start with `typed`, each after `before`.
std::string offer(const Candidates& candidates, std::string_view typed, std::string_view before = "") {
  std::string answer = "words\n";
  for (const auto& [word, description] : candidates) {
    if (word.starts_with(typed))
      answer += fmt::format("{}{}{}{}\n", before, word, description.empty() ? "" : "\t", description);
  }
  return answer;
}

std::string offer_command(std::size_t words_before) { return fmt::format("command {}\n", words_before); }

std::vector<std::string> spellings_of(const Option& option) {
  std::vector<std::string> spellings;
  std::istringstream flags(option.flags);
  for (std::string flag; std::getline(flags, flag, ',');) spellings.push_back(flag);
  return spellings;
}

/// Null unless `flag` names an option that takes a value.
const Option* option_with_value(const Verb& verb, std::string_view flag) {
  for (const Option& option : verb.options) {
    if (!option.value_name.empty() && std::ranges::count(spellings_of(option), flag) != 0) return &option;
  }
  return nullptr;
}

Candidates verb_candidates(const std::vector<Verb>& verbs) {
  Candidates candidates;
  for (const Verb& verb : verbs) candidates.push_back({verb.name, verb.summary});
  return candidates;
}

Candidates option_candidates(const Verb& verb) {
  Candidates candidates{{"--help", "Print the options"}};
  for (const Option& option : verb.options) {
    for (const std::string& flag : spellings_of(option)) candidates.push_back({flag, option.help});
  }
  return candidates;
}

Candidates choice_candidates(const Choices& choices) {
  Candidates candidates;
  for (const std::string_view choice : choices) candidates.push_back({std::string(choice)});
  return candidates;
}

/// Not only those with a loop: telling them apart takes root, which the shell before a sudo lacks.
Candidates process_candidates() {
  constexpr std::size_t command_columns = 60;
  Candidates candidates;
  for (const pid_t pid : probes::all_processes()) {
    const std::string command = probes::command_line_of(pid);
    if (!command.empty() && pid != ::getpid())
      candidates.push_back({std::to_string(pid), exporters::shortened(command, command_columns)});
  }
  return candidates;
}

std::string complete_value(const Option& option, std::string_view typed) {
  const std::string& name = option.value_name;
  if (name == "FILE" || name == "OUT") return "files\n";
  if (name == "FOLDER") return "folders\n";
  const bool is_list = name.find("[,") != std::string::npos;
  const std::size_t last_item = is_list ? typed.rfind(',') + 1 : 0;
  return offer(name.starts_with("PID") ? process_candidates() : choice_candidates(option.choices),
               typed.substr(last_item), typed.substr(0, last_item));
}

std::string complete_option(const Verb& verb, std::string_view typed) {
  const std::size_t equals = typed.find('=');
  if (equals == std::string_view::npos) return offer(option_candidates(verb), typed);
  const Option* option = option_with_value(verb, typed.substr(0, equals));
  return option != nullptr ? complete_value(*option, typed.substr(equals + 1)) : offer({}, typed);
}

/// `words` start with the verb's name.
std::string complete_in_verb(const Verb& verb, std::span<const std::string> words) {
  const std::string& typed = words.back();
  const bool takes_bare_command = verb.command && verb.positionals.empty();
  const Option* awaited = nullptr;
  std::size_t positionals = 0;
  for (std::size_t at = 1; at + 1 < words.size(); ++at) {
    if (words[at] == "--" && verb.command) return offer_command(at + 1);
    if (awaited != nullptr) {
      awaited = nullptr;
    } else if (words[at].starts_with('-')) {
      awaited = option_with_value(verb, words[at]);
    } else if (takes_bare_command) {
      return offer_command(at);
    } else {
      ++positionals;
    }
  }
  if (awaited != nullptr) return complete_value(*awaited, typed);
  if (typed.starts_with('-')) return complete_option(verb, typed);
  if (positionals < verb.positionals.size()) {
    const Choices& choices = verb.positionals[positionals].choices;
    return choices.empty() ? "files\n" : offer(choice_candidates(choices), typed);
  }
  return takes_bare_command && !typed.empty() ? offer_command(words.size() - 1)
                                              : complete_option(verb, typed);
}

}  // namespace

std::string completion(const std::vector<Verb>& verbs, std::span<const std::string> words) {
  if (words.empty()) return offer(verb_candidates(verbs), "");
  if (words.size() == 1 && words[0].starts_with('-'))
    return offer({{"--help", "Print the verbs"}, {"--version", "Print the version"}}, words[0]);
  if (words.size() == (words[0] == "help" ? 2 : 1)) return offer(verb_candidates(verbs), words.back());
  const auto verb = std::ranges::find(verbs, words[0], &Verb::name);
  return verb == verbs.end() ? offer({}, "") : complete_in_verb(*verb, words);
}

}  // namespace loopscope::cli
