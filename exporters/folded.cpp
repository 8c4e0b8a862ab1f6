#include "exporters/folded.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "exporters/text/words.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

std::string folded_name(const Frame& function) {
  const bool has_source = function.line != 0;
  std::string name = printable(has_source ? frame_text(function) : name_of(function));
  // The format has no escape for its separator.
  std::ranges::replace(name, ';', ',');
  return name;
}

}  // namespace

void write_folded(const Report& report, ByteSink& output) {
  for (const Finding& finding : report.findings) {
    if (!finding.profile) continue;
    const Profile& profile = *finding.profile;
    std::vector<std::string> names;
    std::ranges::transform(profile.functions, std::back_inserter(names), folded_name);
    for (std::uint32_t node = 0; node < profile.nodes.size(); ++node) {
      const auto weight = std::chrono::round<std::chrono::microseconds>(profile.nodes[node].own).count();
      if (weight == 0) continue;
      std::string line(name_of(finding.kind));
      for (const std::uint32_t step : profile.path_to(node))
        line += ";" + names[profile.nodes[step].function];
      output.write(fmt::format("{} {}\n", line, weight));
    }
  }
}

}  // namespace loopscope::exporters
