#include "probes/runtimes/sourcemap/generated_frame.hpp"

#include <algorithm>

namespace loopscope::probes {

trace::Frame::Owner owner_of_script(std::string_view file) {
  using Owner = trace::Frame::Owner;
  if (file.starts_with("node:") || file.ends_with("]-wrapper")) return Owner::runtime;
  // Code from eval or new Function has no file, and means little without its caller.
  return file.empty() || file.find("node_modules/") != std::string_view::npos ? Owner::dependency
                                                                              : Owner::user;
}

bool GeneratedFrame::is_ready() const {
  return !map.valid() || map.wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
}

trace::Frame GeneratedFrame::original() const {
  constexpr std::size_t max_name_length = 300;
  if (!map.valid() || !map.get()) return frame;
  const SourceMap& source = *map.get();
  const auto function = source.find(start);
  auto place = source.find(at);
  // Code that the compiler has added to a function belongs to no line, but still to that function.
  if (!place) place = function;
  if (!place) return frame;

  trace::Frame result = frame;
  result.file = place->file;
  result.line = place->place.line + 1;
  result.column = place->place.column + 1;
  result.start_column = 0;
  if (function) result.start_line = function->place.line + 1;
  if (const auto named = name ? source.find(*name) : std::nullopt; named && !named->name.empty())
    result.function = named->name.substr(0, max_name_length);
  // A bundle's map tells its dependencies from its own code, and a dependency's map leaves it one.
  result.owner = std::max(
      frame.owner, place->is_third_party ? trace::Frame::Owner::dependency : owner_of_script(result.file));
  return result;
}

}  // namespace loopscope::probes
