#include "probes/backends/bpf/requirements.hpp"

#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <sstream>

#include "probes/process/live/access.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::bpf {

std::string check_privilege() {
  if (has_capability(CAP_SYS_ADMIN) || (has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
    return "eBPF programs may be loaded";
  throw Error(fmt::format(
      "the probes need the privilege to load eBPF programs, and user {} does not have it here. Run the same "
      "command with sudo; in a container, add the capabilities BPF, PERFMON and SYS_PTRACE.",
      ::geteuid()));
}

std::string check_btf() {
  constexpr const char* btf = "/sys/kernel/btf/vmlinux";
  if (::access(btf, R_OK) == 0) return btf;
  throw Error(fmt::format(
      "the kernel's type information (BTF) is not at {}, and the probes need it. In a container, mount the "
      "host's /sys/kernel/btf there; otherwise boot a kernel built with CONFIG_DEBUG_INFO_BTF=y.",
      btf));
}

std::string check_kernel_version() {
  constexpr std::pair oldest{5, 15};
  utsname system{};
  ::uname(&system);
  std::pair<int, int> version;
  char dot = 0;
  std::istringstream(system.release) >> version.first >> dot >> version.second;
  if (version >= oldest) return fmt::format("Linux {}", system.release);
  throw Error(fmt::format("this is Linux {}, and the probes need {}.{} or later. Upgrade the kernel.",
                          system.release, oldest.first, oldest.second));
}

}  // namespace loopscope::probes::bpf
