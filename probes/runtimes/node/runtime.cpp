#include "probes/runtimes/node/runtime.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "probes/runtimes/node/entry_script.hpp"
#include "probes/runtimes/node/job_names.hpp"
#include "probes/runtimes/node/loop.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::node {
namespace {

bool is_metered(const Memory& memory, Address loop) {
  const Address fields = memory.pointer(loop + LOOP_INTERNAL_FIELDS);
  return (memory.get<unsigned>(fields + FIELDS_FLAGS).value_or(0) & FIELDS_FLAG_IDLE_TIME) != 0;
}

bool begins_prepare(const Probe& probe) {
  return probe.meaning.kind == SITE_PHASE_CALLED && probe.meaning.code == PHASE_PREPARE;
}

}  // namespace

std::unique_ptr<Runtime> recognise(const Program& program) {
  const Module* libuv = libuv::find_library(*program.modules);
  const Module* node = libuv != nullptr ? program.modules->defining("_ZN4node5StartEiPPc") : nullptr;
  return node != nullptr ? std::make_unique<NodeRuntime>(program, *libuv, *node) : nullptr;
}

NodeRuntime::NodeRuntime(Program program, const Module& libuv, const Module& node)
    : LibuvRuntime(std::move(program), libuv,
                   {.all_runtime = &node, .linked_prefix = "Builtins_", .package_folder = "/node_modules/"}),
      node_(node) {}

trace::ProcessFound NodeRuntime::describe() const {
  // process.versions.node is the first std::string there, and a string starts with its pointer.
  constexpr std::size_t max_length = 32;
  const Memory& memory = library().memory();
  std::string version =
      memory.text(memory.pointer(node_.locate("_ZN4node11per_process8metadataE")), max_length);
  if (version.find_first_of("0123456789") != 0) version.clear();
  trace::ProcessFound found{process().command_line(), "node", version};
  find_runner(process(), found);
  return found;
}

bool NodeRuntime::is_safe_to_probe() const {
  // With --use-largepages, Node copies its code as it starts, breakpoints and all, and dies at the first
  // one that it reaches. It has done so before it starts a second thread.
  return process().threads().size() > 1;
}

bool NodeRuntime::is_launcher() const { return node::is_launcher(process().arguments()); }

/// Node's own prepare handle only sets a flag, but it takes the Environment to tell it from an addon's.
/// Phases that were inferred need every probe, to have their order checked.
bool NodeRuntime::can_skip_prepare() const { return build_ && !library().internals().is_recovered; }

std::vector<Probe> NodeRuntime::probes(trace::Detail detail) const {
  std::vector<Probe> probes = LibuvRuntime::probes(detail);
  if (detail == trace::Detail::callbacks) {
    std::ranges::copy(drain_probes(), std::back_inserter(probes));
    prefer_immediates_entry(probes);
  }
  if (!probes_prepare_ && can_skip_prepare()) std::erase_if(probes, begins_prepare);
  for (Probe& probe : probes) probe.meaning.flags |= SITE_METERED_LOOPS_ONLY;
  return probes;
}

std::vector<Probe> NodeRuntime::take_new_probes() {
  if (!has_foreign_prepare_ || std::exchange(probes_prepare_, true) || !can_skip_prepare()) return {};
  std::vector<Probe> added = probes(trace::Detail::phases);
  std::erase_if(added, std::not_fn(begins_prepare));
  return added;
}

/// Node has prepare and check handles that do next to nothing, in every iteration. Only the one that runs
/// the immediates is worth a probe, and its own entry is cheaper than libuv's call of it.
void NodeRuntime::prefer_immediates_entry(std::vector<Probe>& probes) const {
  const Code immediates =
      node_.elf->code(node_.elf->symbol("_ZN4node11Environment14CheckImmediateEP10uv_check_s"));
  if (immediates.empty()) return;
  for (const auto& function : {library().internals().prepare, library().internals().check}) {
    std::erase_if(probes, [&](const Probe& probe) {
      return probe.module == &library().module() && probe.address - function->address < function->size;
    });
  }
  probes.push_back(
      {&node_, immediates.cheapest_entry(), {.kind = SITE_HANDLE_CALLED, .code = HANDLE_CALLBACK}});
}

/// Closing a callback's scope runs the microtasks if no tick is waiting, and else calls the JavaScript
/// function that runs both. Probes on those two calls are hit far less often than one on the scope itself.
std::vector<Probe> NodeRuntime::drain_probes() const {
  const ElfFile& elf = *node_.elf;
  const auto call_function =
      elf.symbol("_ZN2v88Function4CallENS_5LocalINS_7ContextEEENS1_INS_5ValueEEEiPS5_");
  const auto get_queue = elf.symbol("_ZN2v87Context17GetMicrotaskQueueEv");
  std::vector<Probe> probes;
  if (!call_function || !get_queue) return probes;
  for (const Symbol& close : elf.symbols_starting_with("_ZN4node21InternalCallbackScope5CloseEv")) {
    const Code code = elf.code(close);
    for (auto call = code.begin(); call != code.end(); ++call) {
      const bool runs_ticks = call->calls(call_function->address);
      if (!runs_ticks && !call->calls(get_queue->address)) continue;
      const auto drain =
          runs_ticks ? call : std::find_if(call + 1, code.end(), std::mem_fn(&Instruction::is_call));
      if (drain == code.end()) continue;
      const auto queue = static_cast<__u8>(runs_ticks ? QUEUE_NEXT_TICK : QUEUE_MICROTASK);
      probes.push_back({&node_, call->address, {.kind = SITE_DRAIN_BEGAN, .code = queue}});
      probes.push_back({&node_, code.cheapest_from(drain->next), {.kind = SITE_DRAIN_ENDED}});
    }
  }
  return probes;
}

/// The main thread runs the default loop, and a worker one that lies on its own stack. So both are found
/// even before they run.
Address NodeRuntime::loop_of(pid_t tid) const {
  const Memory& memory = library().memory();
  if (tid == process().pid()) {
    const Address loop = library().default_loop();
    return is_metered(memory, loop) ? loop : Address{};
  }
  const StackBase stack = read_stack_base(process(), tid);
  for (std::size_t index = stack.words.size(); index-- > 0;) {
    const Address loop =
        stack.address_of(index) - (library().internals().in_loop(LOOP_POOL_WAKEUP) + HANDLE_LOOP);
    if (stack.words[index] == loop && is_metered(memory, loop)) return loop;
  }
  return {};
}

const Build* NodeRuntime::build() {
  if (!std::exchange(has_read_build_, true)) {
    try {
      build_.emplace(node_, memory());
      if (!build_->code_layout)
        note_once("Stacks have native frames only, because " + build_->binary.code_layout_problem + ".");
      else if (!build_->binary.object_layout)
        note_once("Requests and async callers are not named, because " +
                  build_->binary.object_layout_problem + ".");
    } catch (const Error& error) {
      note_unreadable(*this, error.what());
    }
  }
  return build_ ? &*build_ : nullptr;
}

std::unique_ptr<LoopReader> NodeRuntime::open_loop(pid_t tid, Address loop) {
  return std::make_unique<Loop>(library(), build(), tid, loop, has_foreign_prepare_);
}

/// The function's own name is mostly that of a wrapper which all addons share, or has been stripped.
std::string NodeRuntime::addon_job(Address function) {
  const auto place = modules().find(function);
  return place && place->module != &node_ ? addon_name(place->module->path) : name_at(function);
}

std::string NodeRuntime::work_kind(const job_facts& facts) {
  std::string callback = name_at({facts.callback});
  if (callback.find("ThreadPoolWork::ScheduleWork") == std::string::npos) return addon_job({facts.callback});
  const std::string category = library().modules().literal_at({facts.embedder[NODE_JOB_CATEGORY]});
  if (category == "node_api") return addon_job({facts.embedder[NODE_JOB_ADDON_FUNCTION]});
  return job_name(category.empty() ? "node" : category, name_at({facts.embedder[NODE_JOB_VTABLE]}));
}

std::string NodeRuntime::kind_of_found_job(const Memory& memory, job_facts facts) {
  if (facts.request_type == REQUEST_WORK) node_read_job(&memory, &facts);
  return job_kind(facts);
}

/// spawnSync runs one, even before the real loop.
bool NodeRuntime::runs_private_loop(std::string_view caller) const {
  return caller.find("SyncProcessRunner") != std::string_view::npos;
}

/// A new job often gets the memory of one just done. Node's requests differ in their async id, a whole
/// number in a double shortly before the request, so those words tell the two apart.
std::uint64_t NodeRuntime::job_identity(const Memory& memory, Address request) const {
  using Preamble = std::array<double, 16>;
  std::uint64_t identity = 0;
  for (const double word : memory.get<Preamble>(request - sizeof(Preamble)).value_or(Preamble{})) {
    if (word >= 1 && word == std::floor(word))
      identity = std::rotl(identity, 7) ^ std::bit_cast<std::uint64_t>(word);
  }
  return identity;
}

void NodeRuntime::diagnose(std::span<const Probe> probes, LoopReader* loop, std::vector<Diagnosis>& lines) {
  LibuvRuntime::diagnose(probes, loop, lines);
  if (loop == nullptr) return;
  loop->read();
  std::string reasons;
  for (const std::string& note : take_notes()) reasons += " " + note;
  const auto require = [&](bool is_readable, const char* what) {
    if (!is_readable) {
      throw Error(
          fmt::format("not readable.{} If it is still starting, try again; otherwise use a build of Node 18 "
                      "to 26 that has its symbols.",
                      reasons));
    }
    return what;
  };
  const loop_addresses known = loop->addresses();
  add_check(lines, "queues",
            [&] { return require(known.language != 0, "nextTick and microtasks are readable"); });
  add_check(lines, "JavaScript", [&] { return require(known.links_frames != 0, "stacks are readable"); });
}

}  // namespace loopscope::probes::node
