// Counts what could not be read. The cause is mostly a limit of the tracer's own, such as that on its
// descriptors, so all of its threads and targets share one count.
#pragma once

#include <string_view>

#include "trace/event.hpp"

namespace loopscope::probes {

/// Such as "cannot start a thread: Resource temporarily unavailable.", and the fix if one is known.
std::string failure_text(std::string_view action, int error);

/// `cause` is as in trace::Lost.
void count_loss(trace::Loss what, const std::string& cause);
/// Those since the last call, one for each cause.
std::vector<trace::Lost> take_losses();
/// For an answer that is of no use unless all could be read. Throws Error, with the cause of a lost reading.
void refuse_lost_readings(const std::vector<trace::Lost>& losses);

}  // namespace loopscope::probes
