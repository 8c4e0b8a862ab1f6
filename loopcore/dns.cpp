#include "loopcore/dns.hpp"

#include <netdb.h>

#include "loopcore/internal/socket_address.hpp"

namespace loopcore::dns {
namespace {

class ResolverErrors final : public std::error_category {
  const char* name() const noexcept override { return "getaddrinfo"; }
  std::string message(int code) const override { return gai_strerror(code); }
};

std::vector<std::string> resolve(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const bool is_name = !host.empty() && host.find('\0') == std::string::npos;
  const int code = is_name ? getaddrinfo(host.c_str(), nullptr, &hints, &found) : EAI_NONAME;
  if (code == EAI_SYSTEM) detail::fail(detail::last_error(), "look up", host);
  if (code != 0) detail::fail({code, error_category()}, "look up", host);
  const detail::AtExit free([found] { freeaddrinfo(found); });
  std::vector<std::string> addresses;
  for (const addrinfo* each = found; each; each = each->ai_next)
    addresses.push_back(detail::SocketAddress(each->ai_addr, each->ai_addrlen).endpoint().host);
  return addresses;
}

}  // namespace

const std::error_category& error_category() {
  static const ResolverErrors category;
  return category;
}

Ticket lookup(Loop& loop, std::string host, Done<std::vector<std::string>> done, Location where) {
  auto work = [host = std::move(host)] { return resolve(host); };
  return queue_work(loop, JobKind("dns.lookup", true), std::move(work), std::move(done), where);
}

}  // namespace loopcore::dns
