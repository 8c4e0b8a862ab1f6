#pragma once

#include <optional>

#include "probes/runtimes/task.h"
#include "trace/event.hpp"

namespace loopscope::probes {

/// What may be recorded of a request: no query, no credentials in its URL, and no text without a limit. Empty
/// if the texts are not those of a request.
std::optional<trace::Request> request_from(const request_facts& facts);

}  // namespace loopscope::probes
