#pragma once

#include <string_view>

#include "exporters/text/style.hpp"

namespace loopscope::cli {

/// Colour only on a terminal that can show it, and never under NO_COLOR.
exporters::Style style_for(int descriptor);

/// Writes to stderr, and never waits for its reader. A failure is ignored: there is nowhere to report it.
void print_status(std::string_view text);
/// Waits for that to be written, unless the reader has stopped.
void flush_status();

/// Prints "loopscope: MESSAGE" on stderr. The message may quote any bytes.
void print_error(std::string_view message);

}  // namespace loopscope::cli
