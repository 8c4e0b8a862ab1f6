#pragma once

#include <map>
#include <string>
#include <vector>

#include "probes/runtimes/task.h"
#include "probes/runtimes/v8/heap.hpp"
#include "trace/event.hpp"

namespace loopscope::probes::node {

/// Gives an Express route the patterns of the routers that it is mounted in. The request's own `baseUrl` will
/// not do: it is the text that the client sent, with the values of any parameters.
class ExpressRoutes {
 public:
  ExpressRoutes(const Memory& memory, const v8::Layout& layout) : memory_(memory), layout_(layout) {}

  /// The request of a snapshot. A mount whose pattern cannot be read is "/*".
  std::optional<trace::Request> request_of(const request_facts& facts);

 private:
  using Mounts = std::vector<std::string>;

  /// Null if it is no route of Express's, or the collector has moved it since the snapshot.
  const Mounts* mounts_of(const request_facts& facts);
  void add_router(const v8::Heap& heap, v8::Value router, const std::string& mount, int depth);

  const Memory& memory_;
  const v8::Layout& layout_;
  std::map<v8::Value, Mounts> mounts_;  ///< by route, in the order in which Express tries them
  std::size_t layers_left_ = 0;
};

}  // namespace loopscope::probes::node
