#include "probes/runtimes/python/uvloop.hpp"

#include "probes/runtimes/libuv/loop.hpp"
#include "probes/runtimes/python/loop_thread.hpp"

namespace loopscope::probes::python {
namespace {

class Uvloop final : public libuv::Loop {
 public:
  Uvloop(const libuv::Library& library, const Interpreter& interpreter, pid_t tid, Address state,
         Address loop)
      : libuv::Loop(library, tid, loop), thread_(interpreter, library.runtime().native_frames(), state) {}

  std::optional<LoopReading> read() override {
    auto reading = libuv::Loop::read();
    const Address running = thread_.running_loop();
    if (running != object_ || !ready_) {
      ready_ = read_uvloop(thread_.interpreter().objects(), object_ = running).ready;
      place();
    }
    // Between two runs, the program has chosen to do something else.
    if (reading && !running) reading->has_work = false;
    return reading;
  }

  LoopPlace place() override {
    const LoopPlace found = libuv::Loop::place();
    if (found.run_frame) thread_.stacks().set_run_frame(found.run_frame);
    return found;
  }

  QueueDepths depths() override {
    QueueDepths depths = libuv::Loop::depths();
    if (ready_) thread_.add_depths(ready_, depths);
    return depths;
  }

  void read_progress(trace::StallSample& sample, bool is_new_stall) override {
    libuv::Loop::read_progress(sample, is_new_stall);
    if (const auto callbacks = read_deque(thread_.interpreter().objects(), ready_))
      sample.callback_mark = sample.callback_mark.value_or(0) + callbacks->taken;
  }

  std::string thread_name() override { return thread_.name(); }
  std::optional<GilWait> gil_wait(const Sleep& sleep) override { return thread_.gil_wait(sleep); }
  StackReading read_stack(const Snapshot& taken) override { return thread_.stacks().read(taken); }
  /// All of its timers have one callback, so they cannot be told apart.
  std::optional<NextTimer> next_timer() override { return std::nullopt; }

  std::optional<std::vector<trace::Keeper>> keepers() override {
    std::vector<trace::Keeper> keepers = libuv::Loop::keepers().value_or(std::vector<trace::Keeper>{});
    // Every uvloop has those two, and all the callbacks are its own.
    std::erase_if(keepers,
                  [](const trace::Keeper& each) { return each.kind == "async" || each.kind == "idle"; });
    for (trace::Keeper& each : keepers) each.callback.reset();
    return keepers;
  }

  std::optional<std::vector<trace::Task>> tasks() override { return thread_.tasks(); }

  loop_addresses addresses() override {
    loop_addresses addresses = libuv::Loop::addresses();
    thread_.add_addresses(addresses);
    return addresses;
  }

 private:
  LoopThread thread_;
  Address object_;  ///< the uvloop.Loop, while it runs
  Address ready_;
};

}  // namespace

UvloopFields read_uvloop(const Objects& objects, Address loop) {
  // Cython leaves no table of them, but the first deque is the one, and the executor is declared just before.
  constexpr std::size_t early_fields = 24;
  if (!objects.is(loop, "uvloop.loop.Loop")) return {};
  const std::vector<Address> fields = objects.memory().words(loop, early_fields);
  for (std::size_t index = 1; index < fields.size(); ++index) {
    if (objects.is(fields[index], "collections.deque")) return {fields[index], fields[index - 1]};
  }
  return {};
}

std::unique_ptr<LoopReader> UvloopRuntime::open_loop(pid_t tid, Address loop) {
  // An extension may run a libuv loop of its own, on a thread that Python knows nothing of.
  const Address state = interpreter_.state_of(tid);
  if (!state) return LibuvRuntime::open_loop(tid, loop);
  return std::make_unique<Uvloop>(library(), interpreter_, tid, state, loop);
}

}  // namespace loopscope::probes::python
