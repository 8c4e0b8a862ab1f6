#pragma once

#include <map>
#include <string>
#include <vector>

#include "exporters/html/data.hpp"

namespace loopscope::exporters::html {

/// Gives equal pieces of JSON one number.
class Catalogue {
 public:
  std::size_t number_of(std::string json) {
    const auto [entry, is_new] = numbers_.try_emplace(json, items_.size());
    if (is_new) items_.push_back(std::move(json));
    return entry->second;
  }
  std::string json() const { return list_of(items_); }

 private:
  std::map<std::string, std::size_t> numbers_;
  std::vector<std::string> items_;
};

}  // namespace loopscope::exporters::html
