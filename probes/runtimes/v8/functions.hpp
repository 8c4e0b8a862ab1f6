#pragma once

#include <functional>
#include <map>
#include <memory>
#include <tuple>

#include "probes/runtimes/sourcemap/generated_frame.hpp"
#include "probes/runtimes/sourcemap/map_comment.hpp"
#include "probes/runtimes/v8/code_layout.hpp"
#include "probes/runtimes/v8/heap.hpp"
#include "trace/event.hpp"

namespace loopscope::probes::v8 {

using MapLoader = std::function<PendingMap(const std::string& script, MapComment comment)>;

struct Script {
  std::string file;
  std::vector<std::uint32_t> line_starts;
  int first_line = 1;
  int wrapper_parameters_end = 0;
  PendingMap map;
  std::uint32_t length = 0;

  SourceMap::Place place_of(int position) const;
  /// Whether a line, counted from 0, is a long one in a script of long ones.
  bool is_minified_at(std::uint32_t line) const;
};

struct Function {
  std::string name;
  std::shared_ptr<const Script> script;  ///< null for a builtin
  int start = 0;
  int end = 0;

  /// The frame at a position in the script, or at the function's start if the position is not within it.
  GeneratedFrame frame_at(int position) const;
};

/// Names the functions of one isolate, and remembers them.
class Functions {
 public:
  Functions(const CodeLayout& layout, MapLoader load_map) : layout_(layout), load_map_(std::move(load_map)) {}

  /// Null if the object there is no longer that function. `live` is the memory that `heap` caches.
  std::shared_ptr<const Function> find(const Heap& heap, const Memory& live,
                                       const function_identity& identity);
  function_identity identity_of(const Memory& memory, Value shared) const;
  /// Where a function object is defined, even if it has never run. Empty for anything else.
  std::optional<GeneratedFrame> definition_of(const Heap& heap, const Memory& live, Value function);

 private:
  std::shared_ptr<const Script> script_of(const Heap& heap, const Memory& live, Value shared);
  /// False while the collector is moving the function's name.
  bool read_scope(const Heap& heap, Value scope, Function& function) const;
  void make_room();

  const CodeLayout& layout_;
  MapLoader load_map_;
  std::map<std::tuple<std::uint64_t, std::uint32_t, std::uint32_t>, std::shared_ptr<const Function>>
      functions_;
  std::map<int, std::shared_ptr<const Script>> scripts_;
};

/// What all closures of a function have in common. The integer 0 for anything that is no function.
Value shared_info_of(const Heap& heap, Value function);
bool is_same_function(const function_identity& one, const function_identity& other);

}  // namespace loopscope::probes::v8
