#include "probes/process/live/live_descriptors.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <sstream>
#include <utility>

#include "probes/process/live/proc_files.hpp"
#include "probes/process/live/tcp_states.hpp"

namespace loopscope::probes {
namespace {

using Row = std::vector<std::string>;

struct SocketTable {
  std::string_view protocol;  ///< how the kernel's name for it starts
  std::string_view file;
  std::string_view kind;

  bool is_inet() const { return file != "unix"; }
};

constexpr auto socket_tables = std::to_array<SocketTable>({{"TCPv6", "tcp6", "TCP socket"},
                                                           {"TCP", "tcp", "TCP socket"},
                                                           {"UDPv6", "udp6", "UDP socket"},
                                                           {"UDP", "udp", "UDP socket"},
                                                           {"UNIX", "unix", "Unix socket"}});
constexpr std::size_t inet_inode_column = 9;

std::string socket_link(const std::string& inode) { return fmt::format("socket:[{}]", inode); }

/// Calls `visit` for each row of a table in /proc/PID/net that has this many columns, until it returns false.
template <typename Visit>
void for_each_row(pid_t pid, std::string_view table, std::size_t columns, const Visit& visit,
                  trace::Loss loss = trace::Loss::details) {
  bool is_heading = true;
  ProcFile({pid}, fmt::format("net/{}", table), loss).read_lines([&](const std::string& line) {
    if (std::exchange(is_heading, false)) return true;
    std::istringstream fields(line);
    Row row(columns + 1);
    for (std::size_t column = 0; column < columns; ++column) fields >> row[column];
    if (!fields) return true;
    std::getline(fields >> std::ws, row.back());
    return visit(row);
  });
}

std::uint32_t from_hex(std::string_view digits) {
  std::uint32_t value = 0;
  std::from_chars(digits.begin(), digits.end(), value, 16);
  return value;
}

/// The kernel prints an address as one or four native words, and then the port.
std::string endpoint(std::string_view text) {
  constexpr std::size_t word_digits = 8;
  const std::size_t colon = text.find(':');
  std::array<std::uint32_t, 4> words{};
  for (std::size_t index = 0; index < std::min(colon, text.size()) / word_digits && index < words.size();
       ++index)
    words[index] = from_hex(text.substr(index * word_digits, word_digits));
  const bool is_ipv4 = colon == word_digits;
  std::array<char, INET6_ADDRSTRLEN> address{};
  ::inet_ntop(is_ipv4 ? AF_INET : AF_INET6, words.data(), address.data(), address.size());
  const std::uint32_t port = from_hex(text.substr(colon + 1));
  return is_ipv4 ? fmt::format("{}:{}", address.data(), port) : fmt::format("[{}]:{}", address.data(), port);
}

/// Calls `visit` with the link and the description of each socket in a table, until it returns false.
template <typename Visit>
void for_each_socket(pid_t pid, const SocketTable& table, const Visit& visit) {
  constexpr std::size_t unix_inode_column = 6;
  if (!table.is_inet()) {
    return for_each_row(pid, table.file, unix_inode_column + 1, [&](const Row& row) {
      return visit(socket_link(row[unix_inode_column]),
                   fmt::format("{}{}{}", table.kind, row.back().empty() ? "" : " ", row.back()));
    });
  }
  for_each_row(pid, table.file, inet_inode_column + 1, [&](const Row& row) {
    const bool has_peer = !row[2].ends_with(":0000");
    return visit(
        socket_link(row[inet_inode_column]),
        fmt::format("{} {} {}", table.kind, has_peer ? "to" : "on", endpoint(row[has_peer ? 2 : 1])));
  });
}

std::map<std::string, std::string> sockets_of(pid_t pid) {
  std::map<std::string, std::string> sockets;
  for (const SocketTable& table : socket_tables) {
    for_each_socket(pid, table, [&](std::string link, std::string description) {
      sockets[std::move(link)] = std::move(description);
      return true;
    });
  }
  return sockets;
}

/// A busy host has 100,000 connections. Listing them all would blind the tracer for a fifth of a second, and
/// delay the target's own waits for RCU, so only the start of one table is searched. Listeners come first.
std::string describe_socket(pid_t pid, int fd, const std::string& link) {
  constexpr int max_rows = 4000;
  std::array<char, 32> protocol{};
  ::getxattr(fmt::format("/proc/{}/fd/{}", pid, fd).c_str(), "system.sockprotoname", protocol.data(),
             protocol.size() - 1);
  for (const SocketTable& table : socket_tables) {
    if (!std::string_view(protocol.data()).starts_with(table.protocol)) continue;
    std::string found(table.kind);
    int rows = 0;
    for_each_socket(pid, table, [&](const std::string& each, std::string description) {
      if (each == link) found = std::move(description);
      return each != link && ++rows < max_rows;
    });
    return found;
  }
  return "socket";
}

/// `socket` describes it, if it is one.
std::string describe_link(int fd, const std::string& link, const std::function<std::string()>& socket) {
  if (link.empty()) return {};
  if (link.starts_with('/')) return "file " + link;
  if (link.starts_with("pipe:")) return fmt::format("pipe (fd {})", fd);
  return fmt::format("{} (fd {})", link.starts_with("socket:") ? socket() : link.substr(link.find(':') + 1),
                     fd);
}

// NOLINTBEGIN(cert-err34-c): the kernel writes these numbers.
std::set<std::uint64_t> listening_inodes(pid_t pid) {
  constexpr unsigned tcp_listening = 0x0a;
  constexpr unsigned unix_accepting = 0x10000;
  std::set<std::uint64_t> inodes;
  unsigned state = 0;
  std::uint64_t inode = 0;
  for (const char* name : {"net/tcp", "net/tcp6"}) {
    ProcFile({pid}, name).read_lines([&](const std::string& line) {
      if (std::sscanf(line.c_str(), "%*s %*s %*s %x %*s %*s %*s %*s %*s %" SCNu64, &state, &inode) != 2)
        return true;
      if (state == tcp_listening) inodes.insert(inode);
      // Listeners come first, and the rest may be very long.
      return state == tcp_listening;
    });
  }
  ProcFile({pid}, "net/unix").read_lines([&](const std::string& line) {
    if (std::sscanf(line.c_str(), "%*s %*s %*s %x %*s %*s %" SCNu64, &state, &inode) == 2 &&
        state == unix_accepting)
      inodes.insert(inode);
    return true;
  });
  return inodes;
}

std::optional<EpollEntry> parse_entry(const std::string& line) {
  EpollEntry entry;
  unsigned events = 0;
  const int fields = std::sscanf(line.c_str(), "tfd: %d events: %x data: %*x pos:%*d ino:%" SCNx64, &entry.fd,
                                 &events, &entry.inode);
  // A one-shot entry that has fired is still listed.
  return fields == 3 && (events & (EPOLLIN | EPOLLOUT | EPOLLPRI)) != 0 ? std::optional(entry) : std::nullopt;
}
// NOLINTEND(cert-err34-c)

}  // namespace

std::string LiveDescriptors::link_of(int fd) {
  return ProcFile({pid_}, fmt::format("fd/{}", fd)).read_link();
}

std::function<std::string(int)> LiveDescriptors::describer() {
  return
      [this, sockets = std::optional<std::map<std::string, std::string>>()](int fd) mutable -> std::string {
        const std::string link = link_of(fd);
        return describe_link(fd, link, [&] {
          if (!sockets) sockets = sockets_of(pid_);
          const auto socket = sockets->find(link);
          return socket == sockets->end() ? "socket" : socket->second;
        });
      };
}

std::function<std::optional<TcpState>(int)> LiveDescriptors::tcp_states() {
  return [this, states = std::optional<std::map<std::string, TcpState>>()](int fd) mutable {
    if (!states) states = read_tcp_states(pid_);
    const auto state = states->find(link_of(fd));
    return state == states->end() ? std::nullopt : std::optional(state->second);
  };
}

std::string LiveDescriptors::describe(int fd) {
  constexpr std::size_t max_remembered = 64;
  if (described_.size() == max_remembered) described_.clear();
  const std::string link = link_of(fd);
  const auto [entry, is_new] = described_.try_emplace({fd, link});
  if (is_new) entry->second = describe_link(fd, link, [&] { return describe_socket(pid_, fd, link); });
  return entry->second;
}

std::vector<int> LiveDescriptors::list(std::size_t limit) { return ProcFile({pid_}, "fd").list(limit); }

std::vector<EpollEntry> LiveDescriptors::epoll_entries(int fd) {
  std::vector<EpollEntry> entries;
  ProcFile({pid_}, fmt::format("fdinfo/{}", fd)).read_lines([&](const std::string& line) {
    if (const auto entry = parse_entry(line)) entries.push_back(*entry);
    return true;
  });
  std::ranges::sort(entries, {}, &EpollEntry::fd);
  return entries;
}

// Polling a copy takes nothing from the descriptor. But copying a network socket would move it to our
// cgroup's network class.
std::optional<bool> LiveDescriptors::is_readable(int fd) {
  const Descriptor copy(static_cast<int>(::syscall(SYS_pidfd_getfd, pidfd_.get(), fd, 0)));
  pollfd request{copy.get(), POLLIN, 0};
  if (!copy || ::poll(&request, 1, 0) < 0) return std::nullopt;
  return (request.revents & POLLIN) != 0;
}

bool LiveDescriptors::has_input(std::span<const int> fds) {
  constexpr std::size_t queues_column = 4;
  if (const Instant now = Clock::now(); socket_listings_.is_due(now)) {
    const DutyCycle::Run listing(socket_listings_, now);
    sockets_with_input_.clear();
    for (const SocketTable& table : socket_tables) {
      if (!table.is_inet()) continue;
      for_each_row(
          pid_, table.file, inet_inode_column + 1,
          [&](const Row& row) {
            // For a listener, the second queue is that of its connections.
            if (!row[queues_column].ends_with(":00000000"))
              sockets_with_input_.insert(socket_link(row[inet_inode_column]));
            return true;
          },
          trace::Loss::readings);
    }
  }
  return std::ranges::any_of(fds, [&](int fd) { return sockets_with_input_.contains(link_of(fd)); });
}

std::set<std::uint64_t> LiveDescriptors::listening_sockets() { return listening_inodes(pid_); }

}  // namespace loopscope::probes
