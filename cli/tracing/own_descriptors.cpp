#include "cli/tracing/own_descriptors.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <optional>

#include "probes/process/losses.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

std::optional<rlimit> inherited_limit;

}  // namespace

void reserve_standard_descriptors() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // With O_PATH, a read or a write fails just as on a closed descriptor.
    if (::fcntl(number, F_GETFD) < 0 && ::open("/", O_PATH | O_CLOEXEC) < 0)
      throw Error(probes::failure_text("reserve a closed standard descriptor", errno));
  }
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  inherited_limit = limit;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void restore_descriptor_limit() {
  if (inherited_limit) ::setrlimit(RLIMIT_NOFILE, &*inherited_limit);
}

}  // namespace loopscope::cli
