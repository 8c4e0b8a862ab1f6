#include "probes/runtimes/libuv/keepers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "probes/runtimes/libuv/layout.h"

namespace loopscope::probes::libuv {
namespace {

/// In the order of uv_handle_type.
constexpr std::array<std::string_view, 17> handle_kinds{
    "handle",  "async",   "check",  "fs_event", "fs_poll", "handle", "idle", "pipe",  "poll",
    "prepare", "process", "stream", "tcp",      "timer",   "tty",    "udp",  "signal"};

std::string_view kind_of(const Memory& memory, Address handle) {
  const unsigned type = memory.get<unsigned>(handle + HANDLE_TYPE).value_or(0);
  return handle_kinds.at(type < handle_kinds.size() ? type : 0);
}

trace::Duration from_ms(std::optional<std::uint64_t> ms) {
  constexpr std::uint64_t longest = std::uint64_t{1} << 40;
  return std::chrono::milliseconds(std::min(ms.value_or(0), longest));
}

bool is_active_and_referenced(const Memory& memory, Address handle) {
  const unsigned flags = memory.get<unsigned>(handle + HANDLE_FLAGS).value_or(0);
  return (flags & (HANDLE_FLAGS_ACTIVE_AND_REFERENCED | HANDLE_FLAGS_CLOSING_OR_CLOSED)) ==
         HANDLE_FLAGS_ACTIVE_AND_REFERENCED;
}

class HandleReader {
 public:
  explicit HandleReader(const Library& library)
      : library_(library),
        memory_(library.memory()),
        describe_descriptor_(library.process().descriptors().describer()),
        tcp_state_of_(library.process().descriptors().tcp_states()) {}

  bool keeps_alive(Address handle) const { return is_active_and_referenced(memory_, handle); }

  trace::Keeper read(Address handle) {
    const std::string_view kind = kind_of(memory_, handle);
    trace::Keeper keeper{std::string(kind), describe(kind, handle)};
    if (kind == "timer") {
      keeper.due_in = time_until_due(library_.process(), handle);
      if (const auto repeat = from_ms(memory_.get<std::uint64_t>(handle + TIMER_REPEAT_MS));
          repeat.count() != 0)
        keeper.repeat = repeat;
    }
    if (kind == "tcp") keeper.connection = connection_of(handle);
    constexpr std::array<std::string_view, 6> with_callback{"timer", "idle",  "prepare",
                                                            "check", "async", "poll"};
    if (std::ranges::count(with_callback, kind) != 0)
      keeper.callback = function_at(memory_.pointer(handle + HANDLE_CALLBACK));
    return keeper;
  }

 private:
  int number_at(Address address) const { return memory_.get<int>(address).value_or(-1); }

  std::optional<trace::Frame> function_at(Address address) const {
    const trace::Stack frames = library_.runtime().native_frames().frames_at(address);
    return frames.empty() ? std::nullopt : std::optional(frames.back());
  }

  std::optional<trace::Connection> connection_of(Address handle) const {
    const auto tcp = tcp_state_of_(number_at(handle + STREAM_FD));
    if (!tcp) return std::nullopt;
    trace::Connection connection{
        .silent_for = std::min(tcp->since_received, tcp->since_sent),
        .has_sent_last = tcp->has_only_sent || tcp->since_sent < tcp->since_received};
    // One that is bound and has no listener was accepted by a server that has closed, or chose its own
    // address.
    if (tcp->is_on_listening_port || (number_at(handle + HANDLE_FLAGS) & HANDLE_FLAGS_BOUND) == 0)
      connection.is_outbound = !tcp->is_on_listening_port;
    return connection;
  }

  std::string describe(std::string_view kind, Address handle) {
    if (kind == "tcp" || kind == "pipe" || kind == "tty") {
      const bool listens = bool(memory_.pointer(handle + STREAM_CONNECTION_CALLBACK));
      return describe_descriptor_(number_at(handle + STREAM_FD)) + (listens ? ", listening" : "");
    }
    if (kind == "udp") return describe_descriptor_(number_at(handle + UDP_FD));
    if (kind == "poll") return describe_descriptor_(number_at(handle + POLL_FD));
    if (kind == "process") return describe_child(number_at(handle + PROCESS_PID));
    if (kind == "fs_event") return memory_.text(memory_.pointer(handle + FS_EVENT_PATH), PATH_MAX);
    if (kind == "fs_poll")
      return memory_.text(memory_.pointer(handle + FS_POLL_CONTEXT) + FS_POLL_CONTEXT_PATH, PATH_MAX);
    const char* signal = kind == "signal" ? ::sigabbrev_np(number_at(handle + SIGNAL_NUMBER)) : nullptr;
    return signal != nullptr ? fmt::format("SIG{}", signal) : "";
  }

  /// The process knows its children by their ids in its own PID namespace.
  std::string describe_child(pid_t own_id) {
    if (children_.empty()) {
      for (const Child& child : library_.process().children()) children_[child.own_id] = child;
    }
    const auto child = children_.find(own_id);
    if (child == children_.end()) return fmt::format("child {}", own_id);
    return fmt::format("child {} ({})", child->second.pid, child->second.command_line);
  }

  const Library& library_;
  CachedMemory memory_;
  std::function<std::string(int)> describe_descriptor_;
  std::function<std::optional<TcpState>(int)> tcp_state_of_;
  std::map<pid_t, Child> children_;  ///< by their own ids
};

}  // namespace

std::optional<trace::Duration> time_until_deadline(const Process& process, Address handle) {
  const Memory& memory = process.memory();
  if (!process.is_live() || kind_of(memory, handle) != "timer") return std::nullopt;
  return Instant(from_ms(memory.get<std::uint64_t>(handle + TIMER_DUE_MS))) - process.clock_offset() -
         Clock::now();
}

std::optional<trace::Duration> time_until_due(const Process& process, Address handle) {
  constexpr unsigned active = 4;
  const bool is_active = (process.memory().get<unsigned>(handle + HANDLE_FLAGS).value_or(0) & active) != 0;
  return is_active ? time_until_deadline(process, handle) : std::nullopt;
}

StreamDescriptors streams_among(const Library& library, std::span<const Address> handles) {
  const CachedMemory memory(library.memory());
  StreamDescriptors streams;
  for (const Address handle : handles) {
    const std::string_view kind = kind_of(memory, handle);
    if ((kind != "tcp" && kind != "udp" && kind != "pipe") || !is_active_and_referenced(memory, handle))
      continue;
    (kind == "pipe" ? streams.pipes : streams.sockets)
        .push_back(memory.get<int>(handle + (kind == "udp" ? UDP_FD : STREAM_FD)).value_or(-1));
  }
  return streams;
}

std::vector<trace::Keeper> keepers_among(const Library& library, std::span<const Address> handles,
                                         std::size_t limit) {
  HandleReader reader(library);
  std::vector<trace::Keeper> keepers;
  for (const Address handle : handles) {
    if (keepers.size() < limit && reader.keeps_alive(handle)) keepers.push_back(reader.read(handle));
  }
  return keepers;
}

}  // namespace loopscope::probes::libuv
