#include "probes/backends/bpf/kernel.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <loopscope.skel.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "probes/backends/bpf/requirements.hpp"
#include "probes/process/losses.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::bpf {
namespace {

[[noreturn]] void fail(std::string_view action) { throw Error(bpf_failure(action, errno)); }

std::uint32_t own_pid_namespace() {
  constexpr ino_t host_namespace = 0xeffffffc;
  struct stat status {};
  // A kernel without PID namespaces has no such file.
  if (::stat("/proc/self/ns/pid", &status) != 0 && errno != ENOENT) fail("tell this PID namespace");
  return status.st_ino == host_namespace ? 0 : static_cast<std::uint32_t>(status.st_ino);
}

loopscope_bpf* load(bool batches) {
  if (std::getenv("LOOPSCOPE_DEBUG") == nullptr) libbpf_set_print(nullptr);
  std::unique_ptr<loopscope_bpf, void (*)(loopscope_bpf*)> object(loopscope_bpf__open(),
                                                                  loopscope_bpf__destroy);
  if (!object) fail("open the eBPF programs");
  object->rodata->tracer_pid_namespace = own_pid_namespace();
  if (batches) {
    bpf_program__set_expected_attach_type(object->progs.on_site,
                                          static_cast<bpf_attach_type>(batch_attach_type));
  }
  if (loopscope_bpf__load(object.get()) != 0) fail("load the eBPF programs");
  // libbpf goes on without this if its test for mappable arrays has failed.
  if (object->bss == nullptr) throw Error("cannot map the eBPF programs' counters. Use --backend ptrace.");
  return object.release();
}

TakenSnapshot copy_out(const snapshot_record& sent) {
  const auto* frames = reinterpret_cast<const linked_frame*>(&sent + 1);
  const auto* stack = reinterpret_cast<const std::uint8_t*>(frames + sent.frame_room);
  constexpr std::chrono::nanoseconds cost_per_frame(40);
  const auto& [head, job, snapshot] = sent.start;
  TakenSnapshot taken{
      .head = head,
      .job = job,
      .cost = cost_per_frame * std::int64_t(snapshot.outer.depth),
      .snapshot = {snapshot, {frames, frames + snapshot.frame_count}, {stack, stack + snapshot.stack_size}}};
  taken.snapshot.set_task(sent.task);
  taken.is_waiting = is_in_waiting_poll(taken.snapshot);
  return taken;
}

}  // namespace

Module own_program() {
  Module self{ElfFile::open(Descriptor(::open("/proc/self/exe", O_RDONLY | O_CLOEXEC))), "loopscope"};
  if (!self.elf) throw Error("loopscope cannot read its own program, to try a probe on it.");
  return self;
}

Kernel::Kernel(bool allow_batches)
    : batches_(allow_batches && kernel_has_batch_uprobes()),
      object_(load(batches_), loopscope_bpf__destroy),
      events_(open_ring(bpf_map__fd(object_->maps.events))),
      snapshots_(open_ring(bpf_map__fd(object_->maps.snapshots))),
      wakeups_(open_ring(bpf_map__fd(object_->maps.wakeups))) {}

Kernel::Ring Kernel::open_ring(int map) {
  const auto deliver = [](void* context, void* data, std::size_t /*size*/) {
    Reading& reading = *static_cast<Reading*>(context);
    // An exception must not pass through libbpf.
    try {
      (*reading.reader)(*static_cast<const record*>(data));
    } catch (...) {
      reading.failure = std::current_exception();
    }
    return reading.failure || --reading.remaining == 0 ? -1 : 0;
  };
  Ring ring(ring_buffer__new(map, deliver, &reading_, nullptr), ring_buffer__free);
  if (!ring) fail("map the eBPF ring buffer");
  return ring;
}

bool Kernel::read_ring(const Ring& ring, const RecordReader& reader, std::size_t limit) {
  reading_ = {&reader, limit};
  ring_buffer__consume(ring.get());
  if (reading_.failure) std::rethrow_exception(reading_.failure);
  return reading_.remaining != 0;
}

bool Kernel::read_records(const RecordReader& reader, std::size_t limit) {
  return read_ring(events_, reader, limit);
}

void Kernel::read_snapshots(const SnapshotReader& reader) {
  // More than the ring holds, so that only a writer that keeps up with us is cut short.
  constexpr std::size_t at_once = 1024;
  read_ring(
      snapshots_, [&](const record& hit) { reader(copy_out(reinterpret_cast<const snapshot_record&>(hit))); },
      at_once);
}

int Kernel::snapshot_descriptor() const { return bpf_map__fd(object_->maps.snapshots); }

void Kernel::doze(trace::Duration length) {
  wait_until_readable(length, bpf_map__fd(object_->maps.wakeups));
  read_ring(
      wakeups_, [](const record& /*alarm*/) {}, WAKEUP_RING_BYTES / sizeof(record));
}

std::uint64_t Kernel::lost_records() const { return std::atomic_ref(object_->bss->lost_records).load(); }

std::uint64_t Kernel::lost_snapshots() const { return std::atomic_ref(object_->bss->lost_snapshots).load(); }

std::string Kernel::try_probe() const {
  const Module self = own_program();
  try {
    // The entry point is never reached again.
    attach(::getpid(), std::array{Probe{&self, self.elf->entry_point()}});
  } catch (const Error& error) {
    throw Error(fmt::format("{}. Until then, loops are sampled and not timed.", error.what()));
  }
  return batches_ ? "they attach, in batches" : "they attach, one by one";
}

Links Kernel::attach(pid_t pid, std::span<const Probe> probes) const {
  return (batches_ ? attach_as_batch : attach_one_by_one)(bpf_program__fd(object_->progs.on_site), pid,
                                                          probes);
}

std::shared_ptr<Links> Kernel::trace_polls() {
  if (auto links = poll_tracepoints_.lock()) return links;
  auto links = std::make_shared<Links>();
  for (const bpf_program* program : {object_->progs.on_syscall_exit, object_->progs.on_syscall_enter}) {
    Descriptor link(bpf_raw_tracepoint_open(nullptr, bpf_program__fd(program)));
    if (!link) fail("attach to the syscall tracepoints");
    links->add(std::move(link));
  }
  poll_tracepoints_ = links;
  return links;
}

Descriptor Kernel::start_snapshots(pid_t tid, trace::Duration period) const {
  return attach_to_cpu_clock(bpf_program__fd(object_->progs.on_clock), tid, period);
}

Descriptor Kernel::alarm_on_switch(pid_t tid) const {
  return attach_to_switches(bpf_program__fd(object_->progs.on_alarm), tid);
}

Descriptor Kernel::alarm_on_clock(pid_t tid, trace::Duration period) const {
  return attach_to_cpu_clock(bpf_program__fd(object_->progs.on_alarm), tid, period);
}

void Kernel::add_loop(pid_t tid, const loop_state& state) const {
  const auto known = state_of(tid);
  if (known && known->loop == state.loop) return;
  if (bpf_map_update_elem(bpf_map__fd(object_->maps.loops), &tid, &state, known ? BPF_ANY : BPF_NOEXIST) !=
          0 &&
      errno != EEXIST)
    throw Error(failure_text("add a loop to the eBPF maps", errno));
}

std::optional<loop_state> Kernel::state_of(pid_t tid) const {
  loop_state state{};
  if (bpf_map_lookup_elem(bpf_map__fd(object_->maps.loops), &tid, &state) != 0) return std::nullopt;
  return state;
}

void Kernel::set_addresses(pid_t tid, const loop_addresses& addresses) const {
  const snapshot_drafts blank{};
  const bool has_draft =
      bpf_map_update_elem(bpf_map__fd(object_->maps.drafts), &tid, &blank, BPF_NOEXIST) == 0 ||
      errno == EEXIST;
  if (!has_draft || bpf_map_update_elem(bpf_map__fd(object_->maps.addresses), &tid, &addresses, BPF_ANY) != 0)
    count_loss(trace::Loss::details, failure_text("tell the eBPF programs where a loop's stack is", errno));
}

void Kernel::remove_loop(pid_t tid) const {
  bpf_map_delete_elem(bpf_map__fd(object_->maps.loops), &tid);
  bpf_map_delete_elem(bpf_map__fd(object_->maps.addresses), &tid);
  bpf_map_delete_elem(bpf_map__fd(object_->maps.drafts), &tid);
}

}  // namespace loopscope::probes::bpf
