#include "probes/runtimes/python/interpreter.hpp"

#include <pthread.h>
#include <sys/syscall.h>

#include <climits>

#include "probes/process/cycle_detector.hpp"
#include "probes/runtimes/languages.h"

namespace loopscope::probes::python {

static_assert(sizeof(python_frame) == sizeof(linked_frame));

Interpreter::Interpreter(const Program& program, const Module& python, Layout layout)
    : process_(*program.process),
      python_(python),
      layout_(std::move(layout)),
      own_pid_(process_.own_id_of(process_.pid())) {
  const Address runtime = python.locate("_PyRuntime");
  address_ = objects().field(runtime, layout_.interpreters + word_size);
  gil_ = layout_.runtime_gil != 0 ? runtime + layout_.runtime_gil
                                  : objects().field(address_, layout_.interpreter.gil);
}

std::unique_ptr<Interpreter> Interpreter::open(const Program& program, const Module& python) {
  auto layout = read_layout(python, *program.modules, program.process->memory());
  if (!layout) return nullptr;
  auto interpreter = std::make_unique<Interpreter>(program, python, std::move(*layout));
  return interpreter->has_layout_right() ? std::move(interpreter) : nullptr;
}

/// Follows each kind of offset to something whose value is known, and keeps what it finds on the way.
bool Interpreter::has_layout_right() {
  constexpr std::uint64_t longest_switch_interval_us = 1'000'000'000;
  const CachedMemory memory(process_.memory());
  const Objects heap = objects(memory);
  const Address accelerator = module_named("_asyncio");
  const Address task_type = heap.attribute(accelerator, "Task");
  const std::vector<Address> states = thread_states();
  const auto gil = memory.get<python_gil>(gil_);
  if (heap.field(task_type, offset::type_instance_size).value != layout_.task.size || states.empty() ||
      heap.field(states.back(), layout_.thread.interpreter) != address_ || !gil || gil->is_locked > 1 ||
      gil->interval_us == 0 || gil->interval_us > longest_switch_interval_us)
    return false;

  if (layout_.thread.tasks == 0) {
    task_tables_ = {heap.attribute(accelerator, "_current_tasks"),
                    heap.attribute(accelerator, layout_.minor == 11 ? "_all_tasks" : "_scheduled_tasks")};
    if (!task_tables_.current || !task_tables_.scheduled) return false;
  }

  const Address tasks = module_named("asyncio.tasks");
  const std::string file = heap.text(heap.attribute(tasks, "__file__"), PATH_MAX);
  const std::size_t end = file.rfind("/asyncio/tasks.");
  if (end == std::string::npos) return false;
  const std::string script = heap.text(heap.attribute(module_named("__main__"), "__file__"), PATH_MAX);
  codes_ = std::make_unique<Codes>(
      layout_, Codes::Origins{file.substr(0, end + 1), script.empty() || script == "<stdin>"});
  const auto known = codes_->describe_function(heap, heap.attribute(tasks, "sleep"));
  return known && known->line > 0;
}

Address Interpreter::module_named(std::string_view name) const {
  return objects().lookup(objects().field(address_, layout_.interpreter.modules), name);
}

std::vector<Address> Interpreter::thread_states() const {
  constexpr std::size_t most_threads = 65536;
  const Objects heap = objects();
  std::vector<Address> states;
  CycleDetector<Address> cycles;
  for (Address state = heap.field(address_, layout_.interpreter.threads);
       may_be_pointer(state) && states.size() < most_threads && !cycles.has_seen(state);
       state = heap.field(state, layout_.thread.next))
    states.push_back(state);
  return states;
}

Address Interpreter::state_of(pid_t tid) const {
  const std::vector<Address> states = thread_states();
  const auto own = static_cast<std::uint64_t>(process_.own_id_of(tid).value_or(tid));
  // The oldest, since a new one has its maker's id until its thread has started.
  const auto found = std::find_if(states.rbegin(), states.rend(), [&](Address state) {
    return objects().field(state, layout_.thread.own_id).value == own;
  });
  if (found != states.rend()) return *found;
  // Before 3.11.2 a fork leaves the parent's id there. A core may have the ids of another PID namespace.
  const bool may_have_other_id = layout_.minor == 11 || !process_.is_live();
  return may_have_other_id && tid == process_.pid() && !states.empty() ? states.back() : Address{};
}

std::optional<pid_t> Interpreter::thread_of(Address state) const {
  const auto own = static_cast<pid_t>(objects().field(state, layout_.thread.own_id).value);
  if (own_pid_ == process_.pid()) return own;
  for (const pid_t tid : process_.threads()) {
    if (process_.own_id_of(tid) == own) return tid;
  }
  return std::nullopt;
}

Address Interpreter::running_loop(Address state) const {
  const Objects heap = objects();
  Address loop = layout_.thread.running_loop != 0
                     ? heap.field(state, layout_.thread.running_loop)
                     : heap.lookup(heap.field(state, layout_.thread.dict), "__asyncio_running_event_loop__");
  if (layout_.minor == 11 && loop) {
    // It is in a holder with the id of its process, since a forked child still has its parent's.
    if (process_.is_live() && heap.memory().get<pid_t>(loop + offset::content + word_size) != own_pid_)
      return {};
    loop = heap.field(loop, offset::content);
  }
  return heap.is(loop, "NoneType") ? Address{} : loop;
}

void Interpreter::add_addresses(Address state, loop_addresses& addresses) const {
  python_addresses python{};
  static_assert(sizeof python <= sizeof addresses.language_data);
  // Its padding too, since addresses are compared as bytes.
  std::memset(&python, 0, sizeof python);
  python.thread_state = state.value;
  python.newest_frame = state.value + layout_.thread.newest_frame;
  python.gil = gil_.value;
  python.is_collecting = address_.value + layout_.interpreter.is_collecting;
  python.frame = layout_.frame;
  addresses.language = LANGUAGE_python;
  addresses.links_frames = 1;
  std::memcpy(addresses.language_data, &python, sizeof python);
}

Snapshot Interpreter::snapshot_of(Address state) const {
  loop_addresses addresses{};
  add_addresses(state, addresses);
  return take_snapshot(CachedMemory(process_.memory()), addresses, {});
}

std::optional<python_frame> Interpreter::find_frame(const Snapshot& taken,
                                                    bool (*is_wanted)(const trace::Frame&)) const {
  for (const linked_frame& linked : taken.frames) {
    const python_frame frame = as_python(linked);
    const auto named = frame.code != 0 ? codes().describe(objects(), frame) : std::nullopt;
    if (named && is_wanted(*named)) return frame;
  }
  return std::nullopt;
}

bool Interpreter::is_gil_wait(const Sleep& sleep) const {
  // After its counts come two condition variables and their mutexes, within which glibc keeps its futexes.
  constexpr std::uint64_t size = 4 * word_size + 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t));
  return sleep.syscall == SYS_futex && sleep.arguments[0] - gil_.value < size;
}

std::string Interpreter::thread_name_in(const Snapshot& taken) const {
  constexpr std::size_t longest_name = 100;
  const auto starts_thread = [](const trace::Frame& frame) { return frame.function == "Thread._bootstrap"; };
  const auto start = find_frame(taken, starts_thread);
  if (!start) return {};
  const Address thread = reference_at(process_.memory(), codes().place_of_local(objects(), *start, "self"));
  return objects().text(objects().attribute(thread, "_name"), longest_name);
}

std::optional<GilWait> Interpreter::gil_wait(Address state, const Sleep& sleep) const {
  if (!is_gil_wait(sleep)) return std::nullopt;
  const auto gil = process_.memory().get<python_gil>(gil_);
  // It is just changing hands.
  if (!gil || gil->is_locked == 0 || gil->last_holder == state.value) return GilWait{};

  const Address holder{gil->last_holder};
  Snapshot taken = snapshot_of(holder);
  const auto tid = thread_of(holder);
  if (!tid) return GilWait{.frames = std::move(taken.frames)};
  return GilWait{trace::NamedThread{*tid, thread_name_in(taken)}, std::move(taken.frames)};
}

}  // namespace loopscope::probes::python
