#pragma once

#include <functional>
#include <thread>

namespace loopscope::probes {

/// Starts a thread that takes no signals, which are for the main one. At a limit on threads or memory, the
/// result is not joinable, and errno says why.
std::thread start_background_thread(std::function<void()> work);

}  // namespace loopscope::probes
