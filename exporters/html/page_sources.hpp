// The files of page/, which embed.cmake compiles in.
#pragma once

#include <string_view>

namespace loopscope::exporters::html {

/// A format string, with the fields style, script, text and data.
extern const std::string_view page_markup;
extern const std::string_view page_style;
extern const std::string_view page_script;

}  // namespace loopscope::exporters::html
