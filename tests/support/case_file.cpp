#include "tests/support/case_file.hpp"

#include <cmath>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>

namespace loopscope::testing_support {
namespace {

Arguments words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::pair<std::string, std::string> split_at(const std::string& text, std::string_view separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string::npos) return {text, ""};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

std::string with_targets_folder(const std::string& value) {
  constexpr std::string_view prefix = "$TARGETS/";
  return value.starts_with(prefix) ? program(value.substr(prefix.size())) : value;
}

void read_setting(const std::string& key, const std::string& value, CaseFile& into) {
  if (key == "finding") {
    into.finding = value;
  } else if (key == "allow") {
    into.allowed = words_of(value);
  } else if (key == "needs") {
    into.needs = value;
  } else if (key == "details") {
    into.details = into.details + words_of(value);
  } else if (key == "record") {
    into.record_arguments = words_of(value);
  } else if (key == "node") {
    into.command = words_of(value);
  } else if (key == "env") {
    const auto [name, content] = split_at(value, "=");
    into.environment[name] = with_targets_folder(content);
  } else if (key == "expect") {
    into.expectations.push_back(value);
  } else if (key == "expect-timed") {
    into.timed_expectations.push_back(value);
  } else {
    throw std::runtime_error("a case has no setting named " + key);
  }
}

bool satisfies(const Json& value, const std::string& test, const Json& facts) {
  const auto [relation, operand] = split_at(test, " ");
  if (relation == "=") return value == Json::parse(operand);
  if (relation == "has" || relation == "lacks")
    return value.is_string() &&
           (value.get<std::string>().find(operand) != std::string::npos) == (relation == "has");
  if (relation == "in") {
    const auto [low, high] = split_at(operand, "..");
    return value.is_number() && value >= std::stod(low) && value <= std::stod(high);
  }
  if (relation == "within") {
    const auto [percent, path] = split_at(operand, "% of ");
    const double reference = facts.at(Json::json_pointer(path));
    return value.is_number() &&
           std::abs(value.get<double>() - reference) <= reference * std::stod(percent) / 100;
  }
  throw std::runtime_error("an expectation has no relation named " + relation);
}

}  // namespace

CaseFile read_case(const std::filesystem::path& path) {
  constexpr std::string_view comment = "// ";
  CaseFile result;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line) && line.starts_with(comment);) {
    const auto [key, value] = split_at(line.substr(comment.size()), ": ");
    if (key.find(' ') == std::string::npos) read_setting(key, value, result);
  }
  if (result.finding.empty()) throw std::runtime_error(path.string() + " has no `// finding:` line");
  result.command = path.extension() == ".c" ? Arguments{program(path.stem())}
                                            : Arguments{node()} + result.command + Arguments{path};
  return result;
}

::testing::AssertionResult holds(const std::string& expectation, const Json& facts) {
  const auto [path, test] = split_at(expectation, " ");
  const Json::json_pointer pointer(path);
  if (!facts.contains(pointer)) return ::testing::AssertionFailure() << "the report has no " << path;
  if (satisfies(facts.at(pointer), test, facts)) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "expected " << expectation << ", found " << facts.at(pointer).dump()
                                       << "; the target said " << facts.value("target", Json()).dump();
}

}  // namespace loopscope::testing_support
