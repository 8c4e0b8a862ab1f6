// The programs that `loopscope demo` records. Each makes its own loop, and returns what it has to tell.
#pragma once

#include <string>

namespace loopscope::demo {

std::string nexttick_starvation();
std::string microtask_starvation();
std::string long_callback();
std::string blocking_io();
std::string pool_saturation();
std::string busy_wait();
std::string healthy();
std::string ordering();

}  // namespace loopscope::demo
