#pragma once

#include <filesystem>

#include "trace/descriptor.hpp"

namespace loopscope::probes {

/// Opens a path that the traced process chose. So it is kept within `root`, and must be a plain file: merely
/// opening a device can do harm. Throws Error, with the path and the reason.
Descriptor open_plain_file(const Descriptor& root, const std::filesystem::path& path);
/// With its links resolved.
std::filesystem::path path_of(const Descriptor& file);

}  // namespace loopscope::probes
