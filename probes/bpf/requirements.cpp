#include "probes/bpf/requirements.hpp"

#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "trace/error.hpp"

namespace loopscope::probes::bpf {
namespace {

bool has_capability(int capability) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  ::syscall(SYS_capget, &header, sets.data());
  return (sets.at(CAP_TO_INDEX(capability)).effective & CAP_TO_MASK(capability)) != 0;
}

}  // namespace

void check_requirements() {
  if (!has_capability(CAP_SYS_ADMIN) && !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON))) {
    throw Error(fmt::format(
        "tracing needs the privilege to load eBPF programs, and user {} does not have it here. Run the same "
        "command with sudo; in a container, start it with --privileged.",
        ::geteuid()));
  }
  constexpr const char* btf = "/sys/kernel/btf/vmlinux";
  if (::access(btf, R_OK) != 0) {
    throw Error(fmt::format(
        "the kernel's type information (BTF) is not at {}, and the probes need it. In a container, mount the "
        "host's /sys/kernel/btf there; otherwise boot a kernel built with CONFIG_DEBUG_INFO_BTF=y.",
        btf));
  }
}

}  // namespace loopscope::probes::bpf
