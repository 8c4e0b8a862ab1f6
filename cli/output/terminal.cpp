#include "cli/output/terminal.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>

#include "exporters/text/words.hpp"

namespace loopscope::cli {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

exporters::Style style_for(int descriptor) {
  return {.colour =
              isatty(descriptor) == 1 && environment("NO_COLOR").empty() && environment("TERM") != "dumb"};
}

void print_status(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void print_error(std::string_view message) {
  std::string text = style_for(STDERR_FILENO).paint(exporters::Tone::bad, "loopscope:") + " ";
  std::istringstream lines{std::string(message)};
  for (std::string line; std::getline(lines, line);) text += exporters::printable(line) + "\n";
  print_status(text);
}

}  // namespace loopscope::cli
