#include "probes/process/descriptors.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <charconv>
#include <filesystem>
#include <sstream>
#include <utility>

#include "probes/process/live/procfs.hpp"

namespace loopscope::probes {
namespace {

using Row = std::vector<std::string>;

/// Calls `visit` for each row of a table in /proc/PID/net that has this many columns.
template <typename Visit>
void for_each_row(pid_t pid, std::string_view table, std::size_t columns, const Visit& visit) {
  std::istringstream lines(read_proc_file(pid, fmt::format("net/{}", table)));
  std::string line;
  for (std::getline(lines, line); std::getline(lines, line);) {
    std::istringstream fields(line);
    Row row(columns + 1);
    for (std::size_t column = 0; column < columns; ++column) fields >> row[column];
    if (!fields) continue;
    std::getline(fields >> std::ws, row.back());
    visit(row);
  }
}

std::string link_of(pid_t pid, int fd) {
  std::error_code closed;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", pid, fd), closed);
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

std::map<std::string, std::string> sockets_of(pid_t pid) {
  constexpr std::size_t unix_inode_column = 6;
  constexpr std::size_t inet_inode_column = 9;
  std::map<std::string, std::string> sockets;
  const auto link = [](const std::string& inode) { return fmt::format("socket:[{}]", inode); };
  for (const std::string_view table : {"tcp", "tcp6", "udp", "udp6"}) {
    for_each_row(pid, table, inet_inode_column + 1, [&](const Row& row) {
      const bool has_peer = !row[2].ends_with(":0000");
      sockets[link(row[inet_inode_column])] =
          fmt::format("{} socket {} {}", table.starts_with("tcp") ? "TCP" : "UDP", has_peer ? "to" : "on",
                      endpoint(row[has_peer ? 2 : 1]));
    });
  }
  for_each_row(pid, "unix", unix_inode_column + 1, [&](const Row& row) {
    sockets[link(row[unix_inode_column])] = row.back().empty() ? "Unix socket" : "Unix socket " + row.back();
  });
  return sockets;
}

}  // namespace

std::string DescriptorTable::describe(int fd) {
  const std::string link = link_of(pid_, fd);
  if (link.empty()) return {};
  if (link.starts_with('/')) return "file " + link;
  if (link.starts_with("pipe:")) return fmt::format("pipe (fd {})", fd);
  if (!link.starts_with("socket:")) return fmt::format("{} (fd {})", link.substr(link.find(':') + 1), fd);
  if (!sockets_) sockets_ = sockets_of(pid_);
  const auto socket = sockets_->find(link);
  return fmt::format("{} (fd {})", socket == sockets_->end() ? "socket" : socket->second, fd);
}

std::string DescriptorNames::describe(int fd) {
  const std::pair link(fd, link_of(pid_, fd));
  if (std::exchange(last_link_, link) != link) last_description_ = DescriptorTable(pid_).describe(fd);
  return last_description_;
}

}  // namespace loopscope::probes
