#pragma once

#include "trace/event.hpp"

namespace loopscope::trace {

/// The part of a recording that is asked for: from `from` up to, and without, `to`.
struct Window {
  Time from{};
  Time to = Time::max();

  bool is_everything() const { return from == Time::zero() && to == Time::max(); }
  bool meets(Time start, Duration length) const {
    return start < to && (start >= from || start + length > from);
  }
};

}  // namespace loopscope::trace
