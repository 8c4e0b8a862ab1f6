// The lines of `loopscope doctor`.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "trace/error.hpp"

namespace loopscope::probes {

struct Diagnosis {
  std::string subject;
  bool is_good = false;
  std::string text;  ///< with the fix, unless it is good
};

/// Adds a line, and says whether it is good. `check` gives what it found, or throws Error.
inline bool add_check(std::vector<Diagnosis>& lines, std::string subject,
                      const std::function<std::string()>& check) {
  try {
    lines.push_back({subject, true, check()});
  } catch (const Error& error) {
    lines.push_back({std::move(subject), false, error.what()});
  }
  return lines.back().is_good;
}

}  // namespace loopscope::probes
