// File operations, each one job on the pool. A failure is a std::system_error that names the path.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <vector>

#include "loopcore/pool.hpp"

namespace loopcore::fs {

using Status = struct ::stat;

Ticket read_file(Loop& loop, std::string path, Done<std::string> done, Location where = Location::current());
/// Up to `size` bytes from `offset`; fewer only at the end of the file.
Ticket read_part(Loop& loop, std::string path, std::uint64_t offset, std::size_t size, Done<std::string> done,
                 Location where = Location::current());
/// Makes the file, or replaces what it holds.
Ticket write_file(Loop& loop, std::string path, std::string data, Done<void> done,
                  Location where = Location::current());
Ticket append_file(Loop& loop, std::string path, std::string data, Done<void> done,
                   Location where = Location::current());
Ticket stat(Loop& loop, std::string path, Done<Status> done, Location where = Location::current());
Ticket rename(Loop& loop, std::string from, std::string to, Done<void> done,
              Location where = Location::current());
/// Removes a file, or an empty directory.
Ticket remove(Loop& loop, std::string path, Done<void> done, Location where = Location::current());
Ticket make_directory(Loop& loop, std::string path, Done<void> done, Location where = Location::current());
/// The names, sorted, without "." and "..".
Ticket read_directory(Loop& loop, std::string path, Done<std::vector<std::string>> done,
                      Location where = Location::current());

}  // namespace loopcore::fs
