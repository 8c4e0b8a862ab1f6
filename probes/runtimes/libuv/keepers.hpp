#pragma once

#include <span>

#include "probes/runtimes/libuv/library.hpp"

namespace loopscope::probes::libuv {

/// Of these handles, those that keep their loop alive.
std::vector<trace::Keeper> keepers_among(const Library& library, std::span<const Address> handles,
                                         std::size_t limit);

/// Empty unless the handle is a timer that has been started, in a process that runs on.
std::optional<trace::Duration> time_until_due(const Process& process, Address handle);
/// The same, but a timer that has fired or was stopped gives its last deadline.
std::optional<trace::Duration> time_until_deadline(const Process& process, Address handle);

struct StreamDescriptors {
  std::vector<int> sockets;  ///< TCP and UDP
  std::vector<int> pipes;    ///< Unix sockets too
};
/// Of the handles that keep the loop alive.
StreamDescriptors streams_among(const Library& library, std::span<const Address> handles);

}  // namespace loopscope::probes::libuv
