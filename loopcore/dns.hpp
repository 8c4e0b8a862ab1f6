#pragma once

#include <string>
#include <system_error>
#include <vector>

#include "loopcore/pool.hpp"

namespace loopcore::dns {

/// Of getaddrinfo's codes, such as EAI_NONAME.
const std::error_category& error_category();

/// Runs getaddrinfo on the pool, as slow I/O. Gives numeric addresses, in the resolver's order.
Ticket lookup(Loop& loop, std::string host, Done<std::vector<std::string>> done,
              Location where = Location::current());

}  // namespace loopcore::dns
