#pragma once

#include <algorithm>
#include <optional>

#include "probes/runtimes/task.h"
#include "trace/event.hpp"

namespace loopscope::probes {

inline std::string_view copied_part(const request_text& text) {
  return {text.bytes, std::min<std::size_t>(text.length, sizeof text.bytes)};
}

/// What may be recorded of a request: no query, no credentials in its URL, and no text without a limit. Empty
/// if the texts are not those of a request.
std::optional<trace::Request> request_from(const request_facts& facts);

}  // namespace loopscope::probes
