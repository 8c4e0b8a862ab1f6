#include "probes/target/descriptors.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <charconv>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <utility>

#include "probes/target/procfs.hpp"

namespace loopscope::probes {
namespace {

/// The row of a table in /proc/PID/net that has the inode in this column.
std::vector<std::string> socket_row(pid_t pid, std::string_view table, std::size_t column,
                                    const std::string& inode) {
  std::istringstream lines(read_proc_file(pid, fmt::format("net/{}", table)));
  for (std::string line; std::getline(lines, line);) {
    if (line.find(inode) == std::string::npos) continue;
    std::istringstream fields(line);
    std::vector<std::string> row{std::istream_iterator<std::string>(fields), {}};
    if (row.size() > column && row[column] == inode) return row;
  }
  return {};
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
  for (std::size_t word = 0; word < std::min(colon, text.size()) / word_digits && word < words.size();
       ++word) {
    words[word] = from_hex(text.substr(word * word_digits, word_digits));
  }
  const bool is_ipv4 = colon == word_digits;
  std::array<char, INET6_ADDRSTRLEN> address{};
  ::inet_ntop(is_ipv4 ? AF_INET : AF_INET6, words.data(), address.data(), address.size());
  const std::uint32_t port = from_hex(text.substr(colon + 1));
  return is_ipv4 ? fmt::format("{}:{}", address.data(), port) : fmt::format("[{}]:{}", address.data(), port);
}

std::string describe_socket(pid_t pid, const std::string& inode) {
  constexpr std::size_t unix_inode_column = 6;
  constexpr std::size_t inet_inode_column = 9;
  for (const std::string_view table : {"tcp", "tcp6", "udp", "udp6"}) {
    const auto row = socket_row(pid, table, inet_inode_column, inode);
    if (row.empty()) continue;
    const bool has_peer = !row[2].ends_with(":0000");
    return fmt::format("{} socket {} {}", table.starts_with("tcp") ? "TCP" : "UDP", has_peer ? "to" : "on",
                       endpoint(row[has_peer ? 2 : 1]));
  }
  const auto row = socket_row(pid, "unix", unix_inode_column, inode);
  if (row.empty()) return "socket";
  return row.size() > unix_inode_column + 1 ? "Unix socket " + row.back() : "Unix socket";
}

}  // namespace

std::string DescriptorNames::describe(int fd) {
  constexpr std::string_view socket_prefix = "socket:[";
  std::error_code closed;
  const std::string link = std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", pid_, fd), closed);
  if (link.empty()) return {};
  if (link.starts_with('/')) return "file " + link;
  if (link.starts_with("pipe:")) return fmt::format("pipe (fd {})", fd);
  if (!link.starts_with(socket_prefix)) return fmt::format("{} (fd {})", link.substr(link.find(':') + 1), fd);
  if (std::exchange(last_socket_, link) != link) {
    last_description_ =
        describe_socket(pid_, link.substr(socket_prefix.size(), link.size() - socket_prefix.size() - 1));
  }
  return fmt::format("{} (fd {})", last_description_, fd);
}

}  // namespace loopscope::probes
