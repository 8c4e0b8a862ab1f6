#include "probes/backends/bpf/requirements.hpp"

#include <bpf/bpf.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>

#include "probes/process/live/access.hpp"
#include "probes/process/losses.hpp"
#include "trace/descriptor.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::bpf {
namespace {

/// The verifier refuses a helper that it lacks with EINVAL, before it looks at the missing arguments.
bool has_helper(bpf_func_id helper) {
  const std::array<bpf_insn, 2> call{
      {{.code = BPF_JMP | BPF_CALL, .imm = helper}, {.code = BPF_JMP | BPF_EXIT}}};
  const Descriptor program(
      bpf_prog_load(BPF_PROG_TYPE_KPROBE, nullptr, "GPL", call.data(), call.size(), nullptr));
  return program || errno != EINVAL;
}

}  // namespace

std::string check_privilege() {
  if (has_capability(CAP_SYS_ADMIN) || (has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
    return "eBPF programs may be loaded";
  throw Error(
      fmt::format("the probes need the privilege to load eBPF programs, and user {} does not have it here. "
                  "To get it, {}add the capabilities BPF, PERFMON and SYS_PTRACE.",
                  ::geteuid(), ::geteuid() == 0 ? "" : "run the same command with sudo; in a container, "));
}

std::string check_btf() {
  constexpr const char* btf = "/sys/kernel/btf/vmlinux";
  if (::access(btf, R_OK) == 0) return btf;
  throw Error(fmt::format(
      "the kernel's type information (BTF) is not at {}, and the probes need it. In a container, mount the "
      "host's /sys/kernel/btf there; otherwise boot a kernel built with CONFIG_DEBUG_INFO_BTF=y.",
      btf));
}

std::string check_descriptors() {
  // The programs and their maps take half of these, and the first process the rest.
  constexpr rlim_t needed = 48;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_cur >= needed) return fmt::format("{} may be open", limit.rlim_cur);
  throw Error(fmt::format("the probes need {} open files, and the limit is {}. Raise it (ulimit -Hn).",
                          needed, limit.rlim_cur));
}

std::string kernel_release() {
  utsname system{};
  ::uname(&system);
  return fmt::format("Linux {}", system.release);
}

std::string bpf_failure(std::string_view action, int error) {
  std::string text = failure_text(action, error);
  if (error == EPERM) {
    return text +
           " A container's seccomp profile, a user namespace or kernel lockdown can forbid it even to root: "
           "run loopscope on the host.";
  }
  if (error == EMFILE || error == ENFILE || error == ENOMEM) return text;
  // These two came together, and lockdown takes away only the second.
  if (has_helper(BPF_FUNC_probe_read_user) && !has_helper(BPF_FUNC_probe_read_kernel)) {
    return text +
           " The kernel is locked down (lockdown=confidentiality), so eBPF may not read a thread's "
           "registers. Boot "
           "with lockdown=integrity, or use --backend ptrace.";
  }
  if (!has_helper(BPF_FUNC_get_attach_cookie) || !has_helper(BPF_FUNC_task_pt_regs)) {
    return text +
           " This kernel's eBPF lacks bpf_get_attach_cookie or bpf_task_pt_regs, which came with Linux 5.15. "
           "Upgrade the kernel, or use --backend ptrace.";
  }
  return text + " Set LOOPSCOPE_DEBUG=1 to see the kernel's reasons.";
}

bool is_refusal(int error) { return error == EACCES || error == EPERM || error == ENOSYS; }

std::string clock_failure(int error) {
  return failure_text("sample a running thread's CPU clock", error) +
         (is_refusal(error)
              ? " Add CAP_SYS_ADMIN, allow perf_event_open in the seccomp profile, or use --backend ptrace."
              : "");
}

}  // namespace loopscope::probes::bpf
