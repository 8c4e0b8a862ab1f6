#include "probes/runtimes/sourcemap/source_map.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "probes/runtimes/v8/script_text.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

using nlohmann::json;

constexpr std::size_t max_path_length = 2000;
/// A long folder or root repeats in each source's path, so those get this much beyond the map's own size.
constexpr std::size_t room_for_folders = std::size_t{16} << 20;

std::string text_in(const json& value) { return value.is_string() ? value.get<std::string>() : ""; }

/// A source is a URL, which may be relative.
std::string resolve_source(const std::string& root, const std::string& source,
                           const std::filesystem::path& folder) {
  const bool stands_alone =
      root.empty() || source.starts_with('/') || source.find("://") != std::string::npos;
  std::string url = stands_alone ? source : root + (root.ends_with('/') ? "" : "/") + source;
  url.erase(std::min({url.find('?'), url.size(), max_path_length}));
  const std::size_t scheme = url.find("://");
  if (scheme == std::string::npos) return (folder / v8::percent_decoded(url)).lexically_normal();
  const std::size_t host = scheme + std::strlen("://");
  std::size_t path = url.find('/', host);
  // Bundlers make up a scheme, and take the package's name for a host, as in webpack://@scope/app/./src/a.ts.
  if (path != std::string::npos && url[host] == '@') path = url.find('/', path + 1);
  if (path == std::string::npos) return url;
  // What follows is the path in the project.
  if (!url.starts_with("file://")) ++path;
  return std::filesystem::path(v8::percent_decoded(url.substr(path))).lexically_normal();
}

std::uint32_t offset_in(const json& section, const char* name) {
  const auto value = section.at("offset").at(name).get_ref<const json::number_unsigned_t&>();
  if (value >= INT32_MAX) throw Error("a section lies outside the script");
  return static_cast<std::uint32_t>(value);
}

}  // namespace

SourceMap::SourceMap(std::string_view text, const std::filesystem::path& folder, std::uint32_t wrapper)
    : wrapper_(wrapper), room_for_paths_(text.size() + room_for_folders) {
  // A line that keeps a browser from running the map as a script.
  if (text.starts_with(")]}")) text.remove_prefix(std::min(text.find('\n'), text.size()));
  MapOutline outline = outline_of_map(text);
  std::size_t bytes = 0;
  for (const std::string_view each : outline.mappings) bytes += each.size();
  mappings_.reserve(bytes);
  try {
    const json map = json::parse(outline.json);
    if (!map.contains("sections")) {
      add_map(map, outline, {}, folder);
    } else {
      for (const json& section : map.at("sections"))
        add_map(section.at("map"), outline, {offset_in(section, "line"), offset_in(section, "column")},
                folder);
    }
  } catch (const json::parse_error&) {
    throw Error("it is not JSON");
  } catch (const json::exception&) {
    throw Error("it lacks a field that a source map needs");
  }
  mappings_.finish();
}

void SourceMap::add_sources(const json& map, const std::filesystem::path& folder) {
  const std::size_t first = sources_.size();
  const std::string root =
      map.contains("sourceRoot") ? text_in(map["sourceRoot"]).substr(0, max_path_length) : "";
  for (const json& source : map.at("sources")) {
    std::string path = source.is_string() ? resolve_source(root, source, folder) : "";
    if (path.size() > room_for_paths_) throw Error("it has too many sources or names");
    room_for_paths_ -= path.size();
    sources_.push_back({std::move(path)});
  }
  // The second is its name from before the standard.
  for (const char* key : {"ignoreList", "x_google_ignoreList"}) {
    if (!map.contains(key)) continue;
    for (const json& index : map[key]) {
      if (index.is_number_unsigned() && index.get<std::size_t>() < sources_.size() - first)
        sources_[first + index.get<std::size_t>()].is_third_party = true;
    }
    break;
  }
}

void SourceMap::add_map(const json& map, MapOutline& outline, Place offset,
                        const std::filesystem::path& folder) {
  const std::size_t first_source = sources_.size();
  const std::size_t first_name = names_.size();
  add_sources(map, folder);
  if (map.contains("names")) std::ranges::transform(map["names"], std::back_inserter(names_), text_in);
  const json& mappings = map.at("mappings");
  const std::size_t index = mappings.is_number_unsigned() ? mappings.get<std::size_t>() : SIZE_MAX;
  // Each is taken once, so that a broken map cannot multiply its size.
  mappings_.add(index < outline.mappings.size() ? std::exchange(outline.mappings[index], {})
                                                : std::string_view(mappings.get_ref<const std::string&>()),
                offset, {first_source, sources_.size()}, {first_name, names_.size()});
}

std::optional<SourceMap::Original> SourceMap::find(Place generated) const {
  if (generated.line == 0) generated.column -= std::min(generated.column, wrapper_);
  const auto segment = mappings_.find(generated);
  if (!segment || !segment->source || sources_[*segment->source].path.empty()) return std::nullopt;
  const Source& source = sources_[*segment->source];
  Original original{source.path, segment->original, {}, source.is_third_party};
  if (segment->name && segment->generated == generated) original.name = names_[*segment->name];
  return original;
}

}  // namespace loopscope::probes
