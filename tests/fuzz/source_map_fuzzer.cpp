#include <cstdlib>

#include "probes/process/live/live_process.hpp"
#include "probes/runtimes/sourcemap/loader.hpp"
#include "trace/error.hpp"

namespace {

using loopscope::probes::SourceMap;

void look_up_places(const SourceMap& map) {
  for (const std::uint32_t line : {0U, 1U, 2U, 7U, UINT32_MAX}) {
    for (const std::uint32_t column : {0U, 1U, 30U, UINT32_MAX}) {
      const auto original = map.find({line, column});
      if (original && (original->file.empty() || original->place.line >= INT32_MAX)) std::abort();
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(data, data + size);
  // Mutation seldom keeps JSON whole, so the input is also tried as each part of a map that is.
  const std::string map_with_mappings =
      R"({"sources":["a.ts","b.ts",null],"names":["f"],"mappings":")" + input + "\"}";
  const std::string map_with_source = R"({"sourceRoot":"r","mappings":"AAAA","sources":[")" + input + "\"]}";
  const std::string map_with_fields =
      R"({"mappings":"AAAA","sources":["a.ts"],"sourcesContent":[")" + input + "}";
  const std::string index =
      R"({"sections":[{"offset":{"line":1,"column":2},"map":)" + map_with_mappings + "}," + input + "]}";
  for (const std::string& url :
       {"data:" + input, "data:," + input, "data:;base64," + input, "data:," + map_with_mappings,
        "data:," + map_with_source, "data:," + map_with_fields, "data:," + index}) {
    try {
      look_up_places(
          loopscope::probes::load_source_map(loopscope::probes::LiveProcess(0), "/srv/app.js", {url}));
    } catch (const loopscope::Error&) {
      continue;
    }
  }
  return 0;
}
