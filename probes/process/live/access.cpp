#include "probes/process/live/access.hpp"

#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/syscall.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "probes/process/live/proc_files.hpp"
#include "probes/process/live/process_memory.hpp"
#include "probes/process/live/procfs.hpp"
#include "probes/process/losses.hpp"
#include "probes/process/remedies.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

/// The first number after a label in a status file of /proc.
std::optional<unsigned long> status_number(const std::string& status, std::string_view label) {
  const std::size_t at = status.find(fmt::format("\n{}:", label));
  return at == std::string::npos ? std::nullopt
                                 : std::optional(std::stoul(status.substr(at + label.size() + 2)));
}

/// The first of the kernel's rules that would refuse, and the ways round it.
std::string refusing_policy(pid_t pid) {
  const bool is_capable = has_capability(CAP_SYS_PTRACE);
  const bool is_root = ::geteuid() == 0;
  if (const auto user = status_number(ProcFile({pid}, "status").read(), "Uid"); user && user != ::geteuid()) {
    if (!is_capable || !(has_capability(CAP_DAC_READ_SEARCH) || has_capability(CAP_DAC_OVERRIDE))) {
      return fmt::format(
          "it belongs to user {0}. Run the same command {1}with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH",
          *user,
          is_root ? "as that user, or "
                  : fmt::format("with sudo, or as that user (sudo -u '#{}'), or ", *user));
    }
  }
  int yama = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> yama;
  if (yama == 3) return "kernel.yama.ptrace_scope is 3, which forbids it to everyone until the next boot";
  if (yama > 0 && !is_capable) {
    return fmt::format(
        "kernel.yama.ptrace_scope is {}. Run the same command with {}, {}or run: {}sysctl "
        "kernel.yama.ptrace_scope=0",
        yama, is_root ? "CAP_SYS_PTRACE" : "sudo",
        yama == 1 ? "or have loopscope start the program (record -- COMMAND), " : "", is_root ? "" : "sudo ");
  }
  if (!is_capable) {
    return fmt::format(
        "it has privileges or groups that you lack, or has marked itself as not dumpable, as a program "
        "does that is setuid or has capabilities. Run the same command {}with CAP_SYS_PTRACE",
        is_root ? "" : "with sudo, or ");
  }
  return "a security module (AppArmor, SELinux) or a user namespace forbids it. Look for the denial in the "
         "audit "
         "log, or run loopscope on the host";
}

}  // namespace

bool has_capability(int capability) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  ::syscall(SYS_capget, &header, sets.data());
  return (sets.at(CAP_TO_INDEX(capability)).effective & CAP_TO_MASK(capability)) != 0;
}

std::string policy_against_stopping(trace::ThreadId thread) {
  const auto tracer = status_number(ProcFile(thread, "status").read(), "TracerPid");
  if (tracer > 0U) {
    const auto id = static_cast<pid_t>(*tracer);
    return fmt::format("{} is tracing it already. Detach that, or for eBPF, {}", name_of({id, id}),
                       how_to_get_ebpf());
  }
  // The policies that guard ptrace guard the memory file too, all but this one.
  if (open_memory_of(thread.pid))
    return "a seccomp profile forbids ptrace. Start the container with --cap-add SYS_PTRACE, or run "
           "loopscope on the host";
  return refusing_policy(thread.pid);
}

std::string check_procfs() {
  std::error_code missing;
  if (std::filesystem::read_symlink("/proc/self", missing) == std::to_string(::getpid()))
    return "/proc shows this PID namespace";
  throw Error(
      "/proc does not show the PID namespace that loopscope runs in. Mount one that does: mount -t proc proc "
      "/proc");
}

std::string check_access(pid_t pid) {
  const Descriptor memory = open_memory_of(pid);
  const int error = errno;
  if (!memory && !has_ended({pid})) {
    if (error != EACCES && error != EPERM)
      throw Error(failure_text(fmt::format("read process {}", pid), error));
    throw Error(
        fmt::format("the memory of process {} may not be read, because {}.", pid, refusing_policy(pid)));
  }
  char unused = 0;
  // The file is empty for a zombie and for a kernel thread.
  if (!memory || ::pread(memory.get(), &unused, 1, 0) == 0)
    throw Error(fmt::format("there is no running process {}. Find the right id with: loopscope ps", pid));
  // Nothing is mapped there, so a read that is allowed fails in another way.
  if (!ProcessMemory(pid).get<char>({}) && (errno == EPERM || errno == ENOSYS)) {
    throw Error(
        fmt::format("the memory of process {} may not be read, because a seccomp profile forbids "
                    "process_vm_readv. Start the "
                    "container with --cap-add SYS_PTRACE, or run loopscope on the host.",
                    pid));
  }
  return fmt::format("{} can be read", name_of({pid, pid}));
}

}  // namespace loopscope::probes
