#include "probes/runtimes/sourcemap/map_outline.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

std::string_view take_front(std::string_view& text, std::size_t length) {
  const std::string_view front = text.substr(0, length);
  text.remove_prefix(front.size());
  return front;
}

/// With its quotes, of which `text` starts with the first.
std::string_view take_json_string(std::string_view& text) {
  for (std::size_t quote = 0; (quote = text.find('"', quote + 1)) != std::string_view::npos;) {
    const std::size_t backslashes = quote - 1 - text.find_last_not_of('\\', quote - 1);
    if (backslashes % 2 == 0) return take_front(text, quote + 1);
  }
  throw Error("it is not JSON");
}

/// JavaScript's strings may hold half of a surrogate pair, which the parser refuses.
bool has_lone_surrogate(std::string_view string) {
  return (string.find("\\ud") != string.npos || string.find("\\uD") != string.npos) &&
         !nlohmann::json::accept(string);
}

}  // namespace

MapOutline outline_of_map(std::string_view text) {
  constexpr std::ptrdiff_t max_values = 4'000'000;
  MapOutline outline;
  std::ptrdiff_t values = 0;
  std::string_view previous;
  for (bool is_in_contents = false;;) {
    const std::string_view between = take_front(text, text.find('"'));
    const auto has = [&](char mark) { return between.find(mark) != std::string_view::npos; };
    values +=
        std::ranges::count_if(between, [](char mark) { return mark == ',' || mark == '[' || mark == '{'; });
    if (values > max_values) throw Error("it has too many sources or names");
    outline.json += between;
    if (text.empty()) return outline;

    const std::string_view string = take_json_string(text);
    is_in_contents =
        (is_in_contents || (previous == R"("sourcesContent")" && has(':') && has('['))) && !has(']');
    if (previous == R"("mappings")" && has(':') && !has(',') && string.find('\\') == std::string_view::npos) {
      outline.json += std::to_string(outline.mappings.size());
      outline.mappings.push_back(string.substr(1, string.size() - 2));
    } else {
      outline.json += is_in_contents || has_lone_surrogate(string) ? "null" : string;
    }
    previous = string;
  }
}

}  // namespace loopscope::probes
