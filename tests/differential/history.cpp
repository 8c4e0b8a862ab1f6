#include "tests/differential/history.hpp"

#include <map>
#include <sstream>

namespace loopscope::differential {
namespace {

std::string word_for(const Event& event) {
  const std::string op = std::to_string(event.op);
  switch (event.verb) {
    case Verb::turn:
      return "\n  " + name_of(event) + ":";
    case Verb::timer:
      return " timer(" + name_of(event) + ")";
    case Verb::immediate:
      return " immediate(" + name_of(event) + ")";
    case Verb::file:
      return " file(" + name_of(event) + ")";
    case Verb::cancel:
      return " cancel(" + op + ")";
    case Verb::unblock:
      return " block";
    case Verb::note:
      return " " + op + (event.value != 0 ? "=" + std::to_string(event.value) : "");
    case Verb::unhandled:
      return " unhandled(" + op + ")";
  }
  return {};
}

std::map<std::string, std::string> turns_by_name(const History& history) {
  std::map<std::string, std::string> turns;
  std::string name;
  for (const Event& event : history) {
    if (event.verb == Verb::turn) name = name_of(event);
    turns[name] += word_for(event);
  }
  return turns;
}

}  // namespace

History read_history(std::istream& lines) {
  History history;
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    Event event{static_cast<Verb>(line[0])};
    std::istringstream(line.substr(1)) >> event.op >> event.round >> event.value >> event.before_ns >>
        event.after_ns;
    history.push_back(event);
  }
  return history;
}

std::string name_of(const Event& event) {
  return std::to_string(event.op) + (event.round != 0 ? "#" + std::to_string(event.round) : "");
}

std::string describe(const History& history) {
  std::string text;
  for (const Event& event : history) text += word_for(event);
  return text;
}

// A turn that only one run has lost a race with a cancel in the other, or find_wrong_order() would object.
std::string find_different_turn(const History& node, const History& loopcore) {
  const auto ours = turns_by_name(loopcore);
  for (const auto& [name, theirs] : turns_by_name(node)) {
    if (const auto found = ours.find(name); found != ours.end() && found->second != theirs)
      return "a turn differs; Node's, then loopcore's:" + theirs + found->second;
  }
  return {};
}

}  // namespace loopscope::differential
