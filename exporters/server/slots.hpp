#pragma once

#include <map>
#include <set>
#include <vector>

namespace loopscope::exporters {

/// Gives each id the lowest number that is free, so that a restart makes no new series.
template <typename Id>
class Slots {
 public:
  explicit Slots(std::size_t capacity) : capacity_(capacity) {}

  /// Those that are gone give up their numbers. Past the capacity, new ones get none.
  const std::map<Id, std::size_t>& update(const std::set<Id>& ids) {
    std::erase_if(slots_, [&](const auto& entry) { return !ids.contains(entry.first); });
    std::vector<bool> is_taken(capacity_);
    for (const auto& entry : slots_) is_taken[entry.second] = true;
    std::size_t next = 0;
    for (const Id& id : ids) {
      while (next < capacity_ && is_taken[next]) ++next;
      if (next < capacity_ && slots_.try_emplace(id, next).second) ++next;
    }
    return slots_;
  }

 private:
  std::size_t capacity_;
  std::map<Id, std::size_t> slots_;
};

}  // namespace loopscope::exporters
