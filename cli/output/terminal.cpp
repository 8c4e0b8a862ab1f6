#include "cli/output/terminal.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>

#include "cli/output/background_writer.hpp"
#include "exporters/text/words.hpp"

namespace loopscope::cli {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Null where stderr is a file. It is never destroyed, since its thread may be stuck in a write.
BackgroundWriter* status_writer() {
  static auto* const writer =
      may_block(STDERR_FILENO) ? new BackgroundWriter(Descriptor(STDERR_FILENO)) : nullptr;
  return writer;
}

}  // namespace

exporters::Style style_for(int descriptor) {
  return {.colour =
              isatty(descriptor) == 1 && environment("NO_COLOR").empty() && environment("TERM") != "dumb"};
}

void print_status(std::string_view text) {
  BackgroundWriter* writer = status_writer();
  if (writer == nullptr) {
    std::fwrite(text.data(), 1, text.size(), stderr);
  } else if (writer->backlog() < max_waiting_text) {
    writer->add(text);
  }
}

void flush_status() {
  if (BackgroundWriter* writer = status_writer()) writer->drain(patience_for_text);
}

void print_error(std::string_view message) {
  std::string text = style_for(STDERR_FILENO).paint(exporters::Tone::bad, "loopscope:") + " ";
  std::istringstream lines{std::string(message)};
  for (std::string line; std::getline(lines, line);) text += exporters::printable(line) + "\n";
  print_status(text);
}

}  // namespace loopscope::cli
