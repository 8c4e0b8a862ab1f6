#include "probes/backends/bpf/links.hpp"

#include <bpf/bpf.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <fstream>

#include "probes/backends/bpf/link_closer.hpp"
#include "probes/process/live/access.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::bpf {
namespace {

/// bpf_attr as BPF_LINK_CREATE reads it for a batch of uprobes.
struct BatchRequest {
  std::uint32_t program = 0;
  std::uint32_t target = 0;
  std::uint32_t attach_type = batch_attach_type;
  std::uint32_t link_flags = 0;
  const char* path = nullptr;
  const std::uint64_t* offsets = nullptr;
  const std::uint64_t* semaphores = nullptr;
  const std::uint64_t* cookies = nullptr;
  std::uint32_t count = 0;
  std::uint32_t flags = 0;
  pid_t pid = 0;
  std::uint32_t padding = 0;
};

Descriptor create_link(BatchRequest request) {
  return Descriptor(static_cast<int>(::syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof request)));
}

Descriptor attach_to_software_event(int program, pid_t tid, perf_sw_ids kind, std::uint64_t period) {
  perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE, .config = kind};
  attributes.sample_period = period;
  Descriptor event = open_perf_event(attributes, tid);
  if (!event || ::ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program) != 0) return {};
  return event;
}

std::uint64_t offset_of(const Probe& probe) {
  return probe.module->elf->file_offset_of(probe.address).value_or(0);
}

[[noreturn]] void refuse(const Module& module, bool is_perf_event = false) {
  const int error = errno;
  // Since the fix for CVE-2025-38466, CAP_PERFMON is not enough for a uprobe that is a perf event.
  const bool needs_admin =
      is_perf_event && (error == EACCES || error == EPERM) && !has_capability(CAP_SYS_ADMIN);
  throw Error(fmt::format(
      "the kernel refused a probe on {} ({}){}", module.path, std::generic_category().message(error),
      needs_admin       ? ": on this kernel, a uprobe needs CAP_SYS_ADMIN, which root has outside a container"
      : error == EMFILE ? ". Raise loopscope's limit on open files (ulimit -Hn)"
                        : ""));
}

}  // namespace

Links::~Links() {
  for (Descriptor& link : links_) close_in_background(std::move(link));
}

bool kernel_has_batch_uprobes() {
  const std::array<bpf_insn, 2> return_zero{
      {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}}};
  bpf_prog_load_opts options{.sz = sizeof options,
                             .expected_attach_type = static_cast<bpf_attach_type>(batch_attach_type)};
  const Descriptor program(
      bpf_prog_load(BPF_PROG_TYPE_KPROBE, nullptr, "GPL", return_zero.data(), return_zero.size(), &options));
  const std::uint64_t offset = 0;
  const auto fails_with = [&](pid_t pid, int error) {
    return !create_link({.program = static_cast<std::uint32_t>(program.get()),
                         .path = "/",
                         .offsets = &offset,
                         .count = 1,
                         .pid = pid}) &&
           errno == error;
  };
  // A kernel that knows the link gets as far as refusing the folder. Linux 6.6 to 6.9 fired it in one
  // thread only; the fix for that is also the first to refuse a negative pid.
  return program && fails_with(0, EBADF) && fails_with(-1, EINVAL);
}

Links attach_as_batch(int program, pid_t pid, std::span<const Probe> probes) {
  std::map<const Module*, std::pair<std::vector<std::uint64_t>, std::vector<std::uint64_t>>> batches;
  for (const Probe& probe : probes) {
    batches[probe.module].first.push_back(offset_of(probe));
    batches[probe.module].second.push_back(std::bit_cast<std::uint64_t>(probe.meaning));
  }
  Links links;
  for (const auto& [module, batch] : batches) {
    const auto& [offsets, cookies] = batch;
    const std::string path = module->elf->own_path();
    Descriptor link = create_link({.program = static_cast<std::uint32_t>(program),
                                   .path = path.c_str(),
                                   .offsets = offsets.data(),
                                   .cookies = cookies.data(),
                                   .count = static_cast<std::uint32_t>(offsets.size()),
                                   .pid = pid});
    if (!link) refuse(*module);
    links.add(std::move(link));
  }
  return links;
}

std::uint32_t uprobe_event_type() {
  std::uint32_t type = 0;
  if (std::ifstream("/sys/bus/event_source/devices/uprobe/type") >> type) return type;
  throw Error("this kernel has no uprobes: it needs CONFIG_UPROBE_EVENTS=y, and /sys mounted");
}

Links attach_one_by_one(int program, pid_t pid, std::span<const Probe> probes) {
  perf_event_attr attributes{.type = uprobe_event_type()};
  attributes.remove_on_exec = 1;
  Links links;
  for (const Probe& probe : probes) {
    const std::string path = probe.module->elf->own_path();
    attributes.uprobe_path = std::bit_cast<std::uint64_t>(path.c_str());
    attributes.probe_offset = offset_of(probe);
    const Descriptor event = open_perf_event(attributes, pid);
    if (!event) refuse(*probe.module, /*is_perf_event=*/true);
    bpf_link_create_opts options{.sz = sizeof options};
    options.perf_event.bpf_cookie = std::bit_cast<std::uint64_t>(probe.meaning);
    Descriptor link(bpf_link_create(program, event.get(), BPF_PERF_EVENT, &options));
    if (!link) refuse(*probe.module);
    links.add(std::move(link));
  }
  return links;
}

Descriptor open_perf_event(perf_event_attr attributes, pid_t tid) {
  attributes.size = sizeof attributes;
  return Descriptor(
      static_cast<int>(::syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

Descriptor attach_to_switches(int program, pid_t tid) {
  return attach_to_software_event(program, tid, PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
}

Descriptor attach_to_cpu_clock(int program, pid_t tid, trace::Duration period) {
  return attach_to_software_event(program, tid, PERF_COUNT_SW_TASK_CLOCK, period.count());
}

void set_enabled(const Descriptor& event, bool is_enabled) {
  if (event) ::ioctl(event.get(), is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void change_period(const Descriptor& clock, trace::Duration period) {
  const std::uint64_t nanoseconds = period.count();
  ::ioctl(clock.get(), PERF_EVENT_IOC_PERIOD, &nanoseconds);
}

}  // namespace loopscope::probes::bpf
