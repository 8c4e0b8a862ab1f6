// The list of CPUs. Each has a folder, named as uname names it, with a cpu.h and the functions that code.hpp
// and convention.hpp declare.
#pragma once

#if defined(__x86_64__)
#include "probes/arch/x86_64/cpu.h"
#else
#error "loopscope has no folder in probes/arch for this CPU"
#endif
