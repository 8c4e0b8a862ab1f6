#include <fmt/core.h>

#include "tests/tape/tape.hpp"

namespace loopscope::tape {
namespace {

using namespace probes;

StackReading settled(const StackReading& reading) {
  return {reading.activity, reading.pending ? reading.pending->get() : reading.frames,
          nullptr,          reading.request,
          reading.task,     reading.gil_holder};
}

class TapedLoop final : public LoopReader {
 public:
  TapedLoop(Tape& tape, pid_t tid, std::unique_ptr<LoopReader> reader)
      : real(std::move(reader)), tape_(tape), tid_(tid) {}

  Address address() const override {
    return tape_.ask(key("address"), [&] { return real->address(); });
  }
  std::optional<LoopReading> read() override {
    return tape_.ask(key("reading"), [&] { return real->read(); });
  }
  LoopPlace place() override {
    return tape_.ask(key("place"), [&] { return real->place(); });
  }
  std::string thread_name() override {
    return tape_.ask(key("thread name"), [&] { return real->thread_name(); });
  }
  bool are_phases_inferred() const override {
    return tape_.ask(key("inferred"), [&] { return real->are_phases_inferred(); });
  }
  QueueDepths depths() override {
    // A list, since a tape may be from before the last queues were added.
    const auto known = tape_.ask(key("depths"), [&] {
      const QueueDepths all = real->depths();
      return std::vector(all.begin(), all.end());
    });
    QueueDepths depths;
    std::ranges::copy(known, depths.begin());
    return depths;
  }
  bool has_due_work() override {
    return tape_.ask(key("due"), [&] { return real->has_due_work(); });
  }
  std::optional<std::uint64_t> microtasks_run() override {
    return tape_.ask(key("microtasks"), [&] { return real->microtasks_run(); });
  }
  std::optional<NextTimer> next_timer() override {
    return tape_.ask(key("timer"), [&] { return real->next_timer(); });
  }
  Address newest_job_callback() override {
    return tape_.ask(key("job callback"), [&] { return real->newest_job_callback(); });
  }
  std::string what_keeps_it_awake() override {
    return tape_.ask(key("awake"), [&] { return real->what_keeps_it_awake(); });
  }

  void ignore_requests() override {
    if (real) real->ignore_requests();
  }

  void read_progress(trace::StallSample& sample, bool is_new_stall) override {
    trace::StallSample found = tape_.ask(key("progress"), [&] {
      real->read_progress(sample, is_new_stall);
      return sample;
    });
    found.asleep = sample.asleep;
    found.cpu_time = sample.cpu_time;
    sample = found;
  }

  /// Capture only asks whether they have changed.
  loop_addresses addresses() override {
    loop_addresses found{};
    const std::size_t hash = tape_.ask(key("addresses"), [&] {
      found = real->addresses();
      return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&found), sizeof found});
    });
    return real ? found : loop_addresses{.phase_word = hash};
  }

  Snapshot snapshot(const cpu_registers& registers) override {
    return real ? real->snapshot(registers) : Snapshot{};
  }
  Snapshot snapshot_asleep(const Sleep& sleep) override {
    Snapshot taken;
    const SnapshotNote note =
        tape_.ask(key("asleep"), [&] { return tape_.note_of(taken = real->snapshot_asleep(sleep)); });
    return real ? taken : Tape::snapshot_from(note);
  }
  std::optional<trace::Phase> phase_in(const Snapshot& taken) override {
    return tape_.recall(fmt::format("phase {}", tape_.id_of(taken)), [&] { return real->phase_in(taken); });
  }
  StackReading read_stack(const Snapshot& taken) override {
    return tape_.recall(fmt::format("stack {}", tape_.id_of(taken)),
                        [&] { return settled(real->read_stack(taken)); });
  }
  StackReading read_callback(Address callback) override {
    return tape_.recall(key(fmt::format("callback {}", callback.value)),
                        [&] { return settled(real->read_callback(callback)); });
  }

  std::unique_ptr<LoopReader> real;

 private:
  std::string key(std::string_view what) const { return fmt::format("loop {} {}", tid_, what); }

  Tape& tape_;
  pid_t tid_;
};

class TapedRuntime final : public Runtime {
 public:
  TapedRuntime(Tape& tape, std::string name, std::unique_ptr<Runtime> real)
      : tape_(tape), name_(std::move(name)), real_(std::move(real)) {}

  trace::ProcessFound describe() const override {
    return tape_.ask(key("identity"), [&] { return real_->describe(); });
  }
  bool is_safe_to_probe() const override {
    return tape_.ask(key("safe"), [&] { return real_->is_safe_to_probe(); });
  }
  bool is_launcher() const override {
    return tape_.ask(key("launcher"), [&] { return real_->is_launcher(); });
  }
  bool is_provisional() const override {
    return tape_.ask(key("provisional"), [&] { return real_->is_provisional(); });
  }
  void read_layouts() override {
    if (real_) real_->read_layouts();
  }
  bool keeps_counters() const override {
    return tape_.ask(key("counters"), [&] { return real_->keeps_counters(); });
  }
  bool has_markers() const override {
    return tape_.ask(key("markers"), [&] { return real_->has_markers(); });
  }
  bool loops_start_with_threads() const override {
    return tape_.ask(key("loops start with threads"), [&] { return real_->loops_start_with_threads(); });
  }
  std::string uncounted_polls_note() const override {
    return tape_.ask(key("uncounted"), [&] { return real_->uncounted_polls_note(); });
  }
  std::optional<trace::PoolSampled> read_pool(Instant now) override {
    return tape_.take(key("pool"), [&] { return real_->read_pool(now); });
  }
  std::vector<trace::JobOrigin> take_job_origins() override {
    return tape_.take(key("origins"), [&] { return real_->take_job_origins(); });
  }
  std::vector<std::string> take_notes() override {
    return tape_.take(key("notes"), [&] { return real_->take_notes(); });
  }

  /// Capture only passes them on.
  std::vector<Probe> probes(trace::Detail detail) const override {
    std::vector<Probe> found;
    const std::size_t count =
        tape_.ask(key("probes"), [&] { return (found = real_->probes(detail)).size(); });
    found.resize(count);
    return found;
  }

  std::vector<Probe> take_new_probes() override {
    std::vector<Probe> found;
    const auto blanks = tape_.take(
        key("new probes"), [&] { return std::vector<int>((found = real_->take_new_probes()).size()); });
    found.resize(blanks.size());
    return found;
  }

  std::unique_ptr<LoopReader> find_loop(pid_t tid) override {
    std::unique_ptr<LoopReader> reader;
    const bool is_found = tape_.ask(key(fmt::format("loop {}", tid)),
                                    [&] { return (reader = real_->find_loop(tid)) != nullptr; });
    return is_found ? std::make_unique<TapedLoop>(tape_, tid, std::move(reader)) : nullptr;
  }
  std::unique_ptr<LoopReader> open_loop(pid_t tid, Address loop) override {
    return std::make_unique<TapedLoop>(tape_, tid, real_ ? real_->open_loop(tid, loop) : nullptr);
  }

  std::string job_kind(const job_facts& facts) override {
    return tape_.ask(key(fmt::format("job {}", facts.request)), [&] { return real_->job_kind(facts); });
  }
  std::string callback_name(const record& hit) override {
    return tape_.ask(key(fmt::format("callback {} {} {}", hit.kind, hit.code, hit.value)),
                     [&] { return real_->callback_name(hit); });
  }

 private:
  std::string key(std::string_view what) const { return fmt::format("{} {}", name_, what); }

  Tape& tape_;
  std::string name_;
  std::unique_ptr<Runtime> real_;
};

}  // namespace

std::unique_ptr<Runtime> taped_runtime(Tape& tape, std::string name, std::unique_ptr<Runtime> real) {
  return std::make_unique<TapedRuntime>(tape, std::move(name), std::move(real));
}

LoopReader& real_reader(const LoopReader& taped) { return *dynamic_cast<const TapedLoop&>(taped).real; }

}  // namespace loopscope::tape
