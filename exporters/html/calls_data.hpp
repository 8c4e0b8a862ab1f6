// What the page's flame graphs share: the functions that they name, and the choice of calls.
#pragma once

#include <map>
#include <vector>

#include "exporters/html/catalogue.hpp"

namespace loopscope::exporters::html {

class FunctionTable {
 public:
  std::size_t number_of(const trace::Frame& function);
  /// `files`, and `functions` that are each a name, the number of a file, a line, an owner and whether
  /// native.
  std::string json() const;

 private:
  Catalogue files_;
  Catalogue functions_;
  std::map<trace::Frame, std::size_t> numbers_;
};

struct RankedCalls {
  std::vector<trace::Duration> totals;  ///< by node
  /// Without the root. Each comes after its caller, so that any start of the list is a tree.
  std::vector<std::uint32_t> heaviest_first;
};

RankedCalls rank_calls(const std::vector<trace::Profile::Node>& nodes);

}  // namespace loopscope::exporters::html
