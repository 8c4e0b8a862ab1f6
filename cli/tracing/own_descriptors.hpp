// loopscope's own table of descriptors. A launched command gets it as loopscope did.
#pragma once

namespace loopscope::cli {

/// Call it first. Otherwise a file would take the number of a closed stdout or stderr, and get their text.
void reserve_standard_descriptors();

/// Each traced process takes some descriptors, and on older kernels one for each probe.
void raise_descriptor_limit();
void restore_descriptor_limit();

}  // namespace loopscope::cli
