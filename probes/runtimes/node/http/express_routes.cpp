#include "probes/runtimes/node/http/express_routes.hpp"

#include <algorithm>
#include <cctype>

#include "probes/runtimes/node/http/messages.h"
#include "probes/runtimes/stacks/request.hpp"
#include "probes/runtimes/v8/script_text.hpp"

namespace loopscope::probes::node {
namespace {

constexpr std::string_view unknown_mount = "/*";
constexpr std::size_t most_layers = 20'000;
constexpr int deepest_mount = 8;
constexpr std::size_t longest_source = 400;

/// The length of the group at the start of a regular expression.
std::size_t length_of_group(std::string_view source) {
  int depth = 0;
  bool is_in_class = false;
  for (std::size_t at = 0; at < source.size(); ++at) {
    if (source[at] == '\\') {
      ++at;
    } else if (is_in_class || source[at] == '[') {
      is_in_class = source[at] != ']';
    } else if (source[at] == '(') {
      ++depth;
    } else if (source[at] == ')' && --depth == 0) {
      return at + 1;
    }
  }
  return source.size();
}

/// Turns the regular expression that Express 4 or 5 has made of a mount's pattern back into that.
std::optional<std::string> mount_pattern(std::string_view source,
                                         const std::vector<std::string>& parameters) {
  const auto take = [&](std::string_view start) {
    const bool is_there = source.starts_with(start);
    if (is_there) source.remove_prefix(start.size());
    return is_there;
  };
  constexpr std::array<std::string_view, 3> endings{R"((?:\/$)?(?=\/|$))", R"(\/?(?=\/|$))", R"((?=\/|$))"};
  if (!take("^")) return std::nullopt;
  std::string pattern;
  for (auto parameter = parameters.begin(); std::ranges::count(endings, source) == 0;) {
    if (take("(?:") || take(")")) continue;
    if (source.starts_with('(')) {
      if (parameter == parameters.end() || parameter->empty()) return std::nullopt;
      const std::string_view group = source.substr(0, length_of_group(source));
      // A parameter is anything but a slash, and a wildcard anything at all.
      pattern += (group.find('/', group.find("[^")) != std::string_view::npos ? ':' : '*') + *parameter++;
      source.remove_prefix(group.size());
      continue;
    }
    const bool is_escaped = take("\\");
    if (source.empty()) return std::nullopt;
    const char character = source.front();
    if (is_escaped ? std::isalnum(static_cast<unsigned char>(character)) != 0
                   : std::string_view("|?*+[{$.").find(character) != std::string_view::npos)
      return std::nullopt;
    pattern += character;
    source.remove_prefix(1);
  }
  return pattern;
}

/// What is left of a path after the mount's segments, if it starts with those. Express ignores case.
std::optional<std::string_view> after_mount(std::string_view path, std::string_view mount) {
  const auto take_segment = [](std::string_view& text) {
    const std::string_view segment = text.substr(0, text.find('/', 1));
    text.remove_prefix(segment.size());
    return segment;
  };
  const auto lower = [](unsigned char character) { return std::tolower(character); };
  while (!mount.empty()) {
    const std::string_view wanted = take_segment(mount);
    const std::string_view found = take_segment(path);
    if (found.empty()) return std::nullopt;
    if (wanted.find('*') != std::string_view::npos) return "";
    if (wanted.find(':') == std::string_view::npos && !std::ranges::equal(wanted, found, {}, lower, lower))
      return std::nullopt;
  }
  return path;
}

/// Of a route's mounts, the one that this request came through. `base` is the part of its path that mounts
/// have taken now, and a request keeps its route when it has gone on to other middleware.
std::optional<std::string> mount_taken(const std::vector<std::string>& mounts, std::string_view base,
                                       std::string_view path) {
  if (mounts.empty()) return std::string(base.empty() ? "" : unknown_mount);
  for (const std::string& mount : mounts) {
    if (after_mount(base, mount) == "") return mount;
  }
  // It is back in the application's own router, as in an error handler.
  if (base.empty() && mounts.size() == 1 && after_mount(path, mounts.front())) return mounts.front();
  return std::nullopt;
}

/// In Express 5 it is a variable of a getter.
v8::Value router_of_application(const v8::Heap& heap, v8::Value application) {
  if (const v8::Value router = heap.property(application, "_router"); router.is_object()) return router;
  const v8::Value getter = heap.field(heap.property(application, "router"), V8_ACCESSOR_GETTER);
  return heap.is_function(getter)
             ? heap.variable(heap.field(getter, heap.layout().function_context), "router")
             : v8::Value{};
}

/// A layer's handler may be a router, an application, or the closure by which an application is mounted.
v8::Value router_behind(const v8::Heap& heap, v8::Value handler) {
  if (!heap.is_function(handler)) return {};
  if (heap.property(handler, "stack").is_object()) return handler;
  const v8::Layout& layout = heap.layout();
  if (heap.equals(heap.declared_name(heap.field(handler, layout.function_shared)), "mounted_app"))
    handler = heap.variable(heap.field(handler, layout.function_context), "fn");
  return router_of_application(heap, handler);
}

std::string mount_of_layer(const v8::Heap& heap, v8::Value layer) {
  constexpr std::size_t most_parameters = 16;
  if (heap.is_true(heap.property(layer, "slash"))) return {};
  v8::Value regexp = heap.property(layer, "regexp");
  v8::Value keys = heap.property(layer, "keys");
  // Express 5 has a closure for each of a layer's paths.
  if (const auto matchers = heap.items_of(heap.property(layer, "matchers"), 2); matchers.size() == 1) {
    const v8::Value context = heap.field(matchers.front(), heap.layout().function_context);
    regexp = heap.variable(context, "regexp");
    keys = heap.variable(context, "keys");
  }
  std::vector<std::string> parameters;
  for (const v8::Value key : heap.items_of(keys, most_parameters))
    parameters.push_back(text_of(heap, heap.property(key, "name"), longest_source));
  const v8::Value source =
      heap.field(regexp, heap.layout().constants.find("class_JSRegExp__source__").value_or(0));
  return mount_pattern(text_of(heap, source, longest_source), parameters)
      .value_or(std::string(unknown_mount));
}

}  // namespace

void ExpressRoutes::add_router(const v8::Heap& heap, v8::Value router, const std::string& mount, int depth) {
  constexpr std::size_t most_mounts = 16;
  const std::vector<v8::Value> layers = heap.items_of(heap.property(router, "stack"), layers_left_);
  layers_left_ -= layers.size();
  for (const v8::Value layer : layers) {
    if (const v8::Value route = heap.property(layer, "route"); heap.type_of(route) == V8_PLAIN_OBJECT_TYPE) {
      Mounts& mounts = mounts_[route];
      if (mounts.size() < most_mounts && std::ranges::count(mounts, mount) == 0) mounts.push_back(mount);
    } else if (const v8::Value inner = router_behind(heap, heap.property(layer, "handle"));
               inner.is_object() && depth < deepest_mount) {
      add_router(heap, inner, mount + mount_of_layer(heap, layer), depth + 1);
    }
  }
}

const ExpressRoutes::Mounts* ExpressRoutes::mounts_of(const request_facts& facts) {
  const v8::Value route{facts.language_data[EXPRESS_ROUTE]};
  if (const auto known = mounts_.find(route); known != mounts_.end()) return &known->second;
  const CachedMemory memory(memory_);
  const v8::Heap heap(memory, layout_);
  v8::Value application = heap.property({facts.language_data[EXPRESS_PROTOTYPE]}, "app");
  for (int depth = 0; depth < deepest_mount && heap.is_function(heap.property(application, "parent"));
       ++depth)
    application = heap.property(application, "parent");
  if (!heap.is_function(application) || !heap.property(route, "stack").is_object()) return nullptr;
  if (mounts_.size() > most_layers) mounts_.clear();
  layers_left_ = most_layers;
  add_router(heap, router_of_application(heap, application), "", 0);
  return &mounts_[route];
}

std::optional<trace::Request> ExpressRoutes::request_of(const request_facts& facts) {
  auto request = request_from(facts);
  if (!request || request->route.empty() || facts.language_data[EXPRESS_ROUTE] == 0) return request;
  const Mounts* mounts = mounts_of(facts);
  const auto mount = mounts != nullptr
                         ? mount_taken(*mounts, copied_part(facts.texts[REQUEST_ROUTE_BASE]), request->path)
                         : std::nullopt;
  if (!mount) {
    request->route.clear();
  } else if (!mount->empty()) {
    request->route = *mount + (request->route == "/" ? "" : request->route);
  }
  constexpr std::size_t longest_route = 2 * std::size_t{REQUEST_TEXT_BYTES};
  if (request->route.size() > longest_route) request->route.clear();
  return request;
}

}  // namespace loopscope::probes::node
