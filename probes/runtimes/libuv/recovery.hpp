#pragma once

#include "probes/runtimes/libuv/internals.hpp"

namespace loopscope::probes::libuv {

/// Finds a stripped libuv's private functions and variables by what they do, starting from its public
/// functions. An item is left empty unless exactly one candidate fits.
void recover_internals(const ElfFile& elf, Internals& internals);

}  // namespace loopscope::probes::libuv
