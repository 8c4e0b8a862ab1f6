#include "probes/runtimes/python/executor.hpp"

#include "probes/runtimes/python/tasks.hpp"

namespace loopscope::probes::python {

/// Each thread runs _worker for life, and so keeps its variables in one place.
void Executor::find_workers(Address queue) {
  const auto is_worker = [](const trace::Frame& frame) {
    return frame.function == "_worker" && frame.owner == trace::Frame::Owner::runtime;
  };
  const std::vector<Address> states = interpreter_.thread_states();
  std::erase_if(workers_, [&](const auto& entry) { return std::ranges::count(states, entry.first) == 0; });
  for (const Address state : states) {
    const auto frame = workers_.contains(state)
                           ? std::nullopt
                           : interpreter_.find_frame(interpreter_.snapshot_of(state), is_worker);
    if (!frame) continue;
    const auto local = [&](std::string_view name) {
      return interpreter_.codes().place_of_local(objects_, *frame, name);
    };
    if (reference_at(objects_.memory(), local("work_queue")) == queue)
      workers_[state] = {interpreter_.thread_of(state), local("work_item")};
  }
}

/// The function that the program passed, from within the wrappers that to_thread and others put around it.
std::string Executor::kind_of(const Objects& objects, Address job) const {
  constexpr int most_wrappers = 4;
  constexpr std::size_t longest_name = 100;
  // From 3.14, a job has the function and its arguments in one tuple.
  const bool has_tuple = interpreter_.layout().minor >= 14;
  const std::vector<Address> call =
      has_tuple ? objects.items(objects.attribute(job, "task"), 2)
                : std::vector{objects.attribute(job, "fn"), objects.attribute(job, "args")};
  if (call.size() < 2) return {};
  Address function = call[0];
  Address arguments = call[1];
  for (int depth = 0; depth < most_wrappers; ++depth) {
    const bool is_built_in = objects.is(function, "builtin_function_or_method");
    if (objects.is(function, "functools.partial")) {
      arguments = objects.field(function, offset::partial_arguments);
      function = objects.field(function, offset::content);
    } else if (objects.is(function, "method")) {
      function = objects.field(function, offset::content);
    } else if (is_built_in &&
               objects.is(objects.field(function, offset::bound_self), "_contextvars.Context")) {
      const std::vector<Address> first = objects.items(std::exchange(arguments, {}), 1);
      function = first.empty() ? Address{} : first.front();
    } else if (is_built_in) {
      // Its PyMethodDef starts with the name.
      return objects.memory().text(objects.field(objects.field(function, offset::content), 0), longest_name);
    }
  }
  const auto named = interpreter_.codes().describe_function(objects, function);
  return named ? named->function : objects.type_name(function);
}

std::vector<trace::JobCount> Executor::kinds_of(std::span<const Address> jobs) const {
  constexpr std::size_t most_named = 4096;
  const CachedMemory memory(objects_.memory());
  std::map<std::string, std::uint32_t> kinds;
  for (const Address job : jobs.first(std::min(jobs.size(), most_named))) {
    if (std::string kind = kind_of(interpreter_.objects(memory), job); !kind.empty())
      ++kinds[std::move(kind)];
  }
  std::vector<trace::JobCount> counts;
  counts.reserve(kinds.size());
  for (const auto& [kind, count] : kinds) counts.push_back({kind, count});
  return counts;
}

/// No probe sees a job being submitted, but the coroutine that awaits it is nearly always the one that did.
void Executor::add_origins(std::span<const Address> jobs) {
  constexpr std::size_t most_origins = 4;
  const Tasks tasks(interpreter_);
  for (const Address job : jobs.first(std::min(jobs.size(), most_origins))) {
    trace::Stack stack = tasks.awaiting_frames(objects_.attribute(job, "future"));
    for (trace::Frame& frame : stack) frame.async = false;
    if (std::string kind = kind_of(objects_, job); !stack.empty() && !kind.empty())
      origins_.push_back({std::move(kind), std::move(stack)});
  }
}

void Executor::add_threads(trace::PoolSampled& pool) const {
  Process& process = interpreter_.process();
  std::map<long, std::size_t> sleepers;
  pool.on_cpu = pool.waiting_for_cpu = std::nullopt;
  pool.blocked.reset();
  for (const auto& [state, worker] : workers_) {
    if (!worker.tid) continue;
    if (const auto times = process.cpu_times_of(*worker.tid)) {
      pool.on_cpu = pool.on_cpu.value_or(trace::Duration{}) + times->running;
      pool.waiting_for_cpu = pool.waiting_for_cpu.value_or(trace::Duration{}) + times->waiting;
    }
    const auto sleep = pool.blocked ? std::nullopt : process.sleep_of(*worker.tid);
    if (!sleep || sleep->syscall < 0 || 2 * ++sleepers[sleep->syscall] < workers_.size()) continue;
    pool.blocked = describe_sleep(process, *sleep);
    if (interpreter_.is_gil_wait(*sleep)) pool.blocked->object = trace::gil_object;
  }
}

std::optional<trace::PoolSampled> Executor::read(Address executor, Instant now) {
  constexpr std::uint64_t largest_pool = 65536;
  if (!objects_.is(executor, "ThreadPoolExecutor")) return std::nullopt;
  const auto size = objects_.count(objects_.attribute(executor, "_max_workers"));
  const Address queue = objects_.attribute(executor, "_work_queue");
  if (!size || *size > largest_pool || !queue) return std::nullopt;
  if (std::exchange(executor_, executor) != executor) workers_.clear();
  const std::uint64_t threads =
      objects_.field(objects_.attribute(executor, "_threads"), offset::set_used).value;
  if (workers_.size() != threads && worker_searches_.is_due(now)) {
    const DutyCycle::Run search(worker_searches_, now);
    find_workers(queue);
  }

  queue_.read(objects_, queue, now);
  std::vector<Address> running;
  for (const auto& [state, worker] : workers_) {
    const Address job = reference_at(objects_.memory(), worker.job);
    if (objects_.is(job, "_WorkItem")) running.push_back(job);
  }
  if (running.empty() && queue_.jobs().empty()) {
    named_ = {};
  } else if (namings_.is_due(now)) {
    const DutyCycle::Run naming(namings_, now);
    named_.running = kinds_of(running);
    named_.waiting = kinds_of(queue_.jobs());
    if (!queue_.jobs().empty()) {
      add_threads(named_);
      add_origins(running);
      add_origins(queue_.jobs());
    }
  }
  trace::PoolSampled pool = named_;
  pool.size = *size;
  pool.busy = running.size();
  pool.queued = queue_.length();
  pool.oldest_wait = queue_.oldest_wait(now);
  if (pool.queued == 0) pool.waiting.clear();
  return pool;
}

}  // namespace loopscope::probes::python
