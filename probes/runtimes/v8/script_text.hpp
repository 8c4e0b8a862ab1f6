#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probes/runtimes/sourcemap/map_comment.hpp"
#include "probes/runtimes/v8/heap.hpp"

namespace loopscope::probes::v8 {

/// A string as UTF-8, cut at `limit` characters. Empty for anything else.
std::string text_of(const Heap& heap, Value string, std::size_t limit);

std::string percent_decoded(std::string_view text);

/// ES modules are named by URL. This gives the path of a file's, and any other name as it is.
std::string path_of_script(const std::string& name);

struct ScriptText {
  std::vector<std::uint32_t> line_starts;  ///< empty when there is no source, or too much
  std::optional<MapComment> map_comment;
  /// A loader with its own module system, such as a test runner's, may put the module in a function that
  /// takes its exports. This is where that function's parameters end, or 0.
  int wrapper_parameters_end = 0;
  std::uint32_t length = 0;
};

/// V8 works out a script's lines only when it needs them itself, so they are counted here. Empty when a part
/// of the source cannot be read, as while the collector moves it.
std::optional<ScriptText> read_script_text(const Heap& heap, Value source);

}  // namespace loopscope::probes::v8
