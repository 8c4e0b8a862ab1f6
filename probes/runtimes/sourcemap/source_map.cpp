#include "probes/runtimes/sourcemap/source_map.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "probes/runtimes/v8/script_text.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

using nlohmann::json;

constexpr std::size_t max_segments = 1'500'000;
constexpr std::size_t max_strings = 500'000;
constexpr std::size_t max_path_length = 2000;

/// The original text is most of a map, and is not needed.
json parse_map(std::string_view text) {
  constexpr int max_depth = 8;
  std::size_t values = 0;
  return json::parse(text, [&](int depth, json::parse_event_t event, json& value) {
    if (depth > max_depth || ++values > 2 * max_strings) throw Error("it is too large");
    return event != json::parse_event_t::key || value != "sourcesContent";
  });
}

std::string resolve_source(const std::string& root, const std::string& source,
                           const std::filesystem::path& folder) {
  const bool stands_alone =
      root.empty() || source.starts_with('/') || source.find("://") != std::string::npos;
  std::string name = stands_alone ? source : root + (root.ends_with('/') ? "" : "/") + source;
  name = v8::path_of_script(name.substr(0, max_path_length));
  // Bundlers make up a scheme and a host, as in webpack://app/./src/a.ts. The rest is the path in the
  // project.
  if (const std::size_t scheme = name.find("://"); scheme != std::string::npos) {
    const std::size_t path = name.find('/', scheme + 3);
    return path == std::string::npos
               ? name
               : std::filesystem::path(name.substr(path + 1)).lexically_normal().string();
  }
  return (folder / name).lexically_normal();
}

std::int64_t take_vlq(std::string_view& text) {
  constexpr int bits = 5;
  constexpr int more = 1 << bits;
  std::uint64_t value = 0;
  for (int shift = 0; shift <= 30 && !text.empty(); shift += bits) {
    const int digit = base64_value(text.front());
    if (digit < 0) break;
    text.remove_prefix(1);
    value |= static_cast<std::uint64_t>(digit % more) << shift;
    if (digit < more) return static_cast<std::int64_t>(value >> 1) * ((value & 1) != 0 ? -1 : 1);
  }
  throw Error("its mappings are not base64 numbers");
}

std::uint32_t below(std::int64_t value, std::size_t limit) {
  if (value < 0 || static_cast<std::size_t>(value) >= limit)
    throw Error("its mappings point outside its sources");
  return static_cast<std::uint32_t>(value);
}

}  // namespace

int base64_value(char digit) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  return static_cast<int>(digits.find(digit));
}

SourceMap::SourceMap(std::string_view text, const std::filesystem::path& folder) {
  // A line that keeps a browser from running the map as a script.
  if (text.starts_with(")]}")) text.remove_prefix(std::min(text.find('\n'), text.size()));
  try {
    const json map = parse_map(text);
    if (!map.contains("sections")) {
      add_map(map, {}, folder);
    } else {
      for (const json& section : map.at("sections")) {
        const auto offset = [&](const char* name) {
          const auto value = section.at("offset").at(name).get_ref<const json::number_unsigned_t&>();
          return below(static_cast<std::int64_t>(std::min<std::uint64_t>(value, INT64_MAX)), INT32_MAX);
        };
        add_map(section.at("map"), {offset("line"), offset("column")}, folder);
      }
    }
  } catch (const json::parse_error&) {
    throw Error("it is not JSON");
  } catch (const json::exception&) {
    throw Error("it lacks a field that a source map needs");
  }
  if (!std::ranges::is_sorted(segments_, {}, &Segment::generated))
    std::ranges::sort(segments_, {}, &Segment::generated);
}

void SourceMap::add_map(const json& map, Place offset, const std::filesystem::path& folder) {
  const auto text_in = [](const json& value) { return value.is_string() ? value.get<std::string>() : ""; };
  const std::size_t first_source = sources_.size();
  const std::size_t first_name = names_.size();
  const std::string root =
      map.contains("sourceRoot") ? text_in(map["sourceRoot"]).substr(0, max_path_length) : "";
  constexpr std::size_t max_sources = 20'000;
  if (first_source + map.at("sources").size() > max_sources) throw Error("it is too large");
  for (const json& source : map.at("sources")) {
    sources_.push_back(source.is_string() ? resolve_source(root, source, folder) : "");
  }
  if (map.contains("names")) std::ranges::transform(map["names"], std::back_inserter(names_), text_in);
  add_mappings(map.at("mappings").get_ref<const std::string&>(), offset, first_source, first_name);
}

void SourceMap::add_mappings(std::string_view mappings, Place offset, std::size_t first_source,
                             std::size_t first_name) {
  enum Field { column, source, original_line, original_column, name, field_count };
  // Each field is a difference from the same field before it. Only the column starts anew on each line.
  std::array<std::int64_t, field_count> running{offset.column, static_cast<std::int64_t>(first_source), 0, 0,
                                                static_cast<std::int64_t>(first_name)};
  std::uint32_t line = offset.line;
  const auto is_at_separator = [&] {
    return mappings.empty() || mappings.front() == ',' || mappings.front() == ';';
  };
  while (!mappings.empty()) {
    if (is_at_separator()) {
      if (mappings.front() == ';') {
        ++line;
        running[column] = 0;
      }
      mappings.remove_prefix(1);
      continue;
    }
    int fields = 0;
    for (; fields < field_count && !is_at_separator(); ++fields) running[fields] += take_vlq(mappings);
    if (!is_at_separator() || fields == original_line || fields == original_column)
      throw Error("a mapping has the wrong number of fields");
    if (segments_.size() == max_segments) throw Error("it is too large");
    Segment& segment = segments_.emplace_back(Segment{{line, below(running[column], INT32_MAX)}});
    if (fields == source) continue;
    segment.source = below(running[source], sources_.size());
    segment.original = {below(running[original_line], INT32_MAX), below(running[original_column], INT32_MAX)};
    if (fields == field_count) segment.name = below(running[name], names_.size());
  }
}

std::optional<SourceMap::Original> SourceMap::find(Place generated) const {
  // The segment that the place lies in, or the line's first if the place comes before it.
  auto segment = std::ranges::upper_bound(segments_, generated, {}, &Segment::generated);
  if (segment != segments_.begin() && std::prev(segment)->generated.line == generated.line) --segment;
  if (segment == segments_.end() || segment->generated.line != generated.line) return std::nullopt;
  if (segment->source == none || sources_[segment->source].empty()) return std::nullopt;
  Original original{sources_[segment->source], segment->original};
  if (segment->name != none && segment->generated == generated) original.name = names_[segment->name];
  return original;
}

}  // namespace loopscope::probes
