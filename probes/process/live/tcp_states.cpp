// Asks the kernel's sock_diag. TCP_INFO on a copy of the socket would move it to our cgroup's network class.
#include "probes/process/live/tcp_states.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/socket.h>

#include <cstring>
#include <filesystem>
#include <future>

namespace loopscope::probes {
namespace {

/// A netlink socket stays in the namespace in which it was made, so a thread enters that only to make it.
Descriptor open_diagnostics(pid_t pid) {
  const std::string theirs = fmt::format("/proc/{}/ns/net", pid);
  const auto open = [] {
    return Descriptor(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  };
  if (std::error_code error; std::filesystem::equivalent(theirs, "/proc/self/ns/net", error)) return open();
  return std::async(std::launch::async,
                    [&] {
                      const Descriptor name_space(::open(theirs.c_str(), O_RDONLY | O_CLOEXEC));
                      return ::setns(name_space.get(), CLONE_NEWNET) == 0 ? open() : Descriptor();
                    })
      .get();
}

/// A struct that the kernel may have sent in a shorter or a longer version.
template <typename T>
T read_start(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
  return value;
}

void skip(std::string_view& bytes, std::size_t size) {
  bytes.remove_prefix(std::min<std::size_t>(NLMSG_ALIGN(size), bytes.size()));
}

/// The C library's ends before these.
struct TcpInfo {
  tcp_info start;
  std::uint64_t pacing_rate, max_pacing_rate, bytes_acked, bytes_received;
};

TcpInfo info_among(std::string_view attributes) {
  while (attributes.size() >= sizeof(nlattr)) {
    const auto attribute = read_start<nlattr>(attributes);
    if (attribute.nla_len < sizeof attribute) break;
    if (attribute.nla_type == INET_DIAG_INFO)
      return read_start<TcpInfo>(attributes.substr(sizeof attribute, attribute.nla_len - sizeof attribute));
    skip(attributes, attribute.nla_len);
  }
  return {};
}

/// Calls `visit` with the message and the TcpInfo of each socket. Listeners come first.
void for_each_tcp_socket(const Descriptor& diagnostics, std::uint8_t family, const auto& visit) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{{.nlmsg_len = sizeof request,
             .nlmsg_type = SOCK_DIAG_BY_FAMILY,
             .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
            {.sdiag_family = family,
             .sdiag_protocol = IPPROTO_TCP,
             .idiag_ext = 1U << (INET_DIAG_INFO - 1),
             .idiag_states = ~(1U << TCP_TIME_WAIT)}};
  if (::send(diagnostics.get(), &request, sizeof request, 0) < 0) return;
  constexpr std::size_t largest_reply = 64 << 10;
  std::string buffer(largest_reply, '\0');
  for (ssize_t size = 0; (size = ::recv(diagnostics.get(), buffer.data(), buffer.size(), 0)) > 0;) {
    for (std::string_view rest(buffer.data(), size); !rest.empty();) {
      const auto header = read_start<nlmsghdr>(rest);
      if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return;
      std::string_view body = rest.substr(0, header.nlmsg_len);
      skip(body, sizeof header);
      const auto socket = read_start<inet_diag_msg>(body);
      skip(body, sizeof socket);
      visit(socket, info_among(body));
      skip(rest, header.nlmsg_len);
    }
  }
}

}  // namespace

std::map<std::string, TcpState> read_tcp_states(pid_t pid) {
  std::map<std::string, TcpState> states;
  const Descriptor diagnostics = open_diagnostics(pid);
  for (const std::uint8_t family : {AF_INET, AF_INET6}) {
    std::set<std::uint16_t> listening_ports;
    for_each_tcp_socket(diagnostics, family, [&](const inet_diag_msg& socket, const TcpInfo& info) {
      if (socket.idiag_state == TCP_LISTEN) listening_ports.insert(socket.id.idiag_sport);
      // Until it is connected, its times mean nothing.
      if (socket.idiag_state == TCP_LISTEN || socket.idiag_state == TCP_SYN_SENT || socket.idiag_inode == 0)
        return;
      // The kernel counts the handshake as one byte acknowledged.
      states[fmt::format("socket:[{}]", socket.idiag_inode)] = {
          .is_on_listening_port = listening_ports.contains(socket.id.idiag_sport),
          .since_received = std::chrono::milliseconds(info.start.tcpi_last_data_recv),
          .since_sent = std::chrono::milliseconds(info.start.tcpi_last_data_sent),
          .has_only_sent = info.bytes_received == 0 && info.bytes_acked > 1};
    });
  }
  return states;
}

}  // namespace loopscope::probes
