#include "probes/runtimes/python/runtime.hpp"

#include <fmt/core.h>

#include "probes/process/losses.hpp"
#include "probes/runtimes/epoll/runtime.hpp"
#include "probes/runtimes/python/executor.hpp"
#include "probes/runtimes/python/selector_loop.hpp"
#include "probes/runtimes/python/uvloop.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::python {
namespace {

NativeCode native_code_of(const Interpreter& interpreter) {
  static constexpr std::array<std::string_view, 2> runtime_folders{"/lib-dynload/", "/uvloop/"};
  return {
      .all_runtime = &interpreter.file(), .package_folder = "-packages/", .runtime_folders = runtime_folders};
}

/// Many programs import asyncio and never use it, and some of those have another kind of loop.
bool uses_asyncio(const Interpreter& interpreter) {
  const Objects objects = interpreter.objects();
  const Address policy = objects.attribute(interpreter.module_named("asyncio.events"), "_event_loop_policy");
  return (policy && !objects.is(policy, "NoneType")) || interpreter.module_named("uvloop") ||
         std::ranges::any_of(interpreter.thread_states(),
                             [&](Address state) { return bool{interpreter.running_loop(state)}; });
}

/// The loops of other makes in such a process. One that nobody waits on may be asyncio's, between two runs.
class OtherLoops final : public epoll::EpollRuntime {
 public:
  using EpollRuntime::EpollRuntime;

 private:
  std::optional<int> find_held_loop(pid_t /*tid*/) override { return std::nullopt; }
};

/// A Python process that uses asyncio. Each thread may run asyncio's own loop, or uvloop.
class PythonRuntime final : public NativeRuntime {
 public:
  PythonRuntime(const Program& program, std::unique_ptr<Interpreter> interpreter)
      : NativeRuntime(program, native_code_of(*interpreter)),
        program_(program),
        interpreter_(std::move(interpreter)),
        others_(program, {.all_runtime = &interpreter_->file()}) {
    const Objects objects = interpreter_->objects();
    has_untimed_loop_ = std::ranges::any_of(interpreter_->thread_states(), [&](Address state) {
      return epoll_fd_of(objects, interpreter_->running_loop(state)).has_value();
    });
    find_libuv();
  }

  trace::ProcessFound describe() const override {
    return {process().command_line(), "python", interpreter_->layout().version};
  }

  /// A process is timed or sampled as a whole, and only uvloop can be timed.
  std::vector<Probe> probes(trace::Detail detail) const override {
    return uvloop_ && !has_untimed_loop_ ? uvloop_->probes(detail) : std::vector<Probe>{};
  }
  std::vector<Probe> take_new_probes() override {
    if (has_untimed_loop_) throw Error("it runs a loop that has no phases, such as asyncio's own");
    return {};
  }
  std::string uncounted_polls_note() const override {
    return uvloop_ && !has_untimed_loop_ ? uvloop_->uncounted_polls_note() : "";
  }

  bool loops_start_at_any_time() const override { return true; }
  std::vector<pid_t> threads_with_loops(Instant now) override;
  std::unique_ptr<LoopReader> find_loop(pid_t tid) override;
  std::unique_ptr<LoopReader> open_loop(pid_t tid, Address loop) override {
    watch_executor(interpreter_->state_of(tid));
    return uvloop_ ? uvloop_->open_loop(tid, loop) : nullptr;
  }
  std::optional<trace::PoolSampled> read_pool(Instant now) override;
  std::vector<trace::JobOrigin> take_job_origins() override { return std::exchange(origins_, {}); }
  std::string callback_name(const record& hit) override { return uvloop_->callback_name(hit); }

  std::vector<std::string> take_notes() override {
    std::vector<std::string> notes = NativeRuntime::take_notes();
    std::ranges::move(others_.take_notes(), std::back_inserter(notes));
    if (has_uvloop_) std::ranges::move(uvloop_->take_notes(), std::back_inserter(notes));
    return notes;
  }

  void diagnose(std::span<const Probe> /*probes*/, LoopReader* /*loop*/,
                std::vector<Diagnosis>& lines) override {
    add_check(lines, "Python", [] { return "stacks, tasks and queues are readable"; });
  }

 private:
  void find_libuv() {
    const Module* library = libuv::find_library(modules());
    if (uvloop_ || library == nullptr) return;
    uvloop_.emplace(program_, *library, native_code_of(*interpreter_), *interpreter_);
    has_uvloop_ = true;
  }
  std::unique_ptr<LoopReader> find_uvloop(pid_t tid);
  std::unique_ptr<LoopReader> find_other_loop(pid_t tid, Address state, Address running);
  void watch_executor(Address state) {
    if (state) executors_.try_emplace(state, *interpreter_);
  }

  Program program_;
  std::unique_ptr<Interpreter> interpreter_;
  OtherLoops others_;
  DutyCycle thread_surveys_{{.per_cost = 500}};
  std::optional<UvloopRuntime> uvloop_;
  std::atomic<bool> has_uvloop_ = false;  ///< for the thread that names stacks
  bool has_sought_libuv_ = false;
  bool has_untimed_loop_ = false;
  std::map<Address, Executor> executors_;  ///< by the state of a loop's thread
  std::optional<trace::PoolSampled> last_pool_;
  std::vector<trace::JobOrigin> origins_;
};

std::vector<pid_t> PythonRuntime::threads_with_loops(Instant now) {
  std::vector<pid_t> threads;
  if (!thread_surveys_.is_due(now)) return threads;
  const DutyCycle::Run survey(thread_surveys_, now);
  for (const Address state : interpreter_->thread_states()) {
    if (const auto tid = interpreter_->running_loop(state) ? interpreter_->thread_of(state) : std::nullopt)
      threads.push_back(*tid);
  }
  return threads;
}

std::unique_ptr<LoopReader> PythonRuntime::find_uvloop(pid_t tid) {
  if (!uvloop_ && !std::exchange(has_sought_libuv_, true)) {
    modules().look_for_new_files();
    find_libuv();
  }
  if (uvloop_) return uvloop_->find_loop(tid);
  count_loss(trace::Loss::readings,
             "a loop is left out, because its uvloop has been stripped of libuv's symbols.");
  return nullptr;
}

/// A child that is forked from a callback has uvloop's frames on its stack for life, but never polls.
std::unique_ptr<LoopReader> PythonRuntime::find_other_loop(pid_t tid, Address state, Address running) {
  if (auto native = uvloop_ && !state ? uvloop_->find_loop(tid) : nullptr) return native;
  auto found = others_.find_loop(tid);
  // One of asyncio's may have begun meanwhile.
  if (!found || interpreter_->running_loop(interpreter_->state_of(tid)) != running) return nullptr;
  has_untimed_loop_ = true;
  return found;
}

std::unique_ptr<LoopReader> PythonRuntime::find_loop(pid_t tid) {
  const Objects objects = interpreter_->objects();
  const Address state = interpreter_->state_of(tid);
  const Address loop = interpreter_->running_loop(state);
  if (!loop) return find_other_loop(tid, state, loop);
  watch_executor(state);
  if (objects.is(loop, "uvloop.loop.Loop")) return find_uvloop(tid);
  if (epoll_fd_of(objects, loop)) {
    has_untimed_loop_ = true;
    return std::make_unique<SelectorLoop>(*this, *interpreter_, tid, state, loop);
  }
  // Unless it has ended meanwhile.
  if (interpreter_->running_loop(state) != loop) return nullptr;
  const std::string selector = objects.type_name(objects.attribute(loop, "_selector"));
  note_once(
      fmt::format("Process {} runs a {}{}, and only asyncio's own loop on epoll, or uvloop, is read. Any "
                  "other gets native stacks if it uses epoll, and is otherwise left out.",
                  process().pid(), objects.type_name(loop), selector.empty() ? "" : " on a " + selector));
  return find_other_loop(tid, state, loop);
}

/// A recording has one pool for a process. So of several executors it is the one that is most behind, and
/// without any it is libuv's, in which uvloop looks up names.
std::optional<trace::PoolSampled> PythonRuntime::read_pool(Instant now) {
  const Objects objects = interpreter_->objects();
  std::optional<trace::PoolSampled> fullest;
  for (auto entry = executors_.begin(); entry != executors_.end();) {
    const Address loop = interpreter_->running_loop(entry->first);
    const UvloopFields fields = read_uvloop(objects, loop);
    auto pool = entry->second.read(
        fields.ready ? fields.executor : objects.attribute(loop, "_default_executor"), now);
    std::ranges::move(entry->second.take_origins(), std::back_inserter(origins_));
    if (pool && (!fullest ||
                 std::pair(pool->oldest_wait, pool->busy) > std::pair(fullest->oldest_wait, fullest->busy)))
      fullest = std::move(pool);
    const bool has_ended = !loop && std::ranges::count(interpreter_->thread_states(), entry->first) == 0;
    entry = has_ended ? executors_.erase(entry) : std::next(entry);
  }
  if (!fullest && last_pool_) fullest = trace::PoolSampled{.size = last_pool_->size};
  if (fullest && std::exchange(last_pool_, fullest) == fullest) return std::nullopt;
  if (!fullest && uvloop_) fullest = uvloop_->read_pool(now);
  if (fullest) fullest->has_no_job_events = true;
  return fullest;
}

}  // namespace

bool is_in(const ElfFile& file) { return file.symbol("PyInit__asyncio").has_value(); }

std::unique_ptr<Runtime> recognise(const Program& program) {
  const Module* python = program.modules->defining("_PyRuntime");
  auto interpreter = python != nullptr ? Interpreter::open(program, *python) : nullptr;
  if (!interpreter || !uses_asyncio(*interpreter)) return nullptr;
  return std::make_unique<PythonRuntime>(program, std::move(interpreter));
}

}  // namespace loopscope::probes::python
