#include <fmt/core.h>

#include "tests/tape/tape.hpp"

namespace loopscope::tape {
namespace {

using namespace probes;

struct TakenNote {
  record head{};
  job_facts job{};
  trace::Duration elapsed{};
  trace::Duration cost{};
  bool is_waiting = false;
  std::optional<int> ready_fd;
  SnapshotNote snapshot;
};
TAPE_FIELDS(TakenNote, head, job, elapsed, cost, is_waiting, ready_fd, snapshot)

/// Records are many, so each is a bare row. The first is the time since the row before.
using RecordRow = std::array<std::int64_t, 9>;

RecordRow row_of(const record& hit, std::uint64_t time_before) {
  const job_facts job =
      hit.kind == RECORD_JOB_SUBMITTED ? reinterpret_cast<const job_record&>(hit).facts : job_facts{};
  return {static_cast<std::int64_t>(hit.time_ns - time_before),
          hit.pid,
          hit.tid,
          hit.kind,
          hit.code,
          static_cast<std::int64_t>(hit.value),
          hit.lost_before,
          static_cast<std::int64_t>(job.request),
          job.is_slow_io};
}

job_record record_from(const RecordRow& row, std::uint64_t time_before) {
  const auto [elapsed, pid, tid, kind, code, value, lost_before, request, is_slow_io] = row;
  return {{time_before + static_cast<__u64>(elapsed), static_cast<__u32>(pid), static_cast<__u32>(tid),
           static_cast<__u64>(value), static_cast<__u32>(lost_before), static_cast<__u16>(kind),
           static_cast<__u16>(code)},
          {.is_slow_io = static_cast<__u16>(is_slow_io), .request = static_cast<__u64>(request)}};
}

class TapedChannel final : public LoopChannel {
 public:
  TapedChannel(Tape& tape, pid_t tid, std::unique_ptr<LoopChannel> real)
      : tape_(tape), tid_(tid), real_(std::move(real)) {}

  void locate(Timing timing, Address loop, const LoopReading& reading, const LoopPlace& place) override {
    if (real_) real_->locate(timing, loop, reading, place);
  }
  void set_addresses(const loop_addresses& addresses) override {
    if (real_) real_->set_addresses(addresses);
  }
  void track_ready_descriptors(bool is_on) override {
    if (real_) real_->track_ready_descriptors(is_on);
  }
  void sample(const std::optional<SamplingOrder>& order, Instant now) override {
    if (real_) real_->sample(order, now);
  }

  PollCounters count_polls(LoopReader& reader, const LoopReading& reading, bool was_waiting,
                           Instant now) override {
    return tape_.ask(key("polls"),
                     [&] { return real_->count_polls(real_reader(reader), reading, was_waiting, now); });
  }
  std::optional<int> ready_descriptor() override {
    return tape_.ask(key("ready"), [&] { return real_->ready_descriptor(); });
  }
  bool set_alarm() override {
    return tape_.ask(key("alarm"), [&] { return real_->set_alarm(); });
  }
  void clear_alarm() override {
    if (real_) real_->clear_alarm();
  }
  bool taxes_host() const override {
    return tape_.ask(key("taxes host"), [&] { return real_->taxes_host(); });
  }
  std::uint64_t stop_count() const override {
    return tape_.ask(key("stops"), [&] { return real_->stop_count(); });
  }

 private:
  std::string key(std::string_view what) const { return fmt::format("channel {} {}", tid_, what); }

  Tape& tape_;
  pid_t tid_;
  std::unique_ptr<LoopChannel> real_;
};

class TapedForkCounter final : public ForkCounter {
 public:
  TapedForkCounter(Tape& tape, pid_t tid, std::unique_ptr<ForkCounter> real)
      : tape_(tape), key_(fmt::format("forks {}", tid)), real_(std::move(real)) {}

  std::uint64_t take() override {
    return tape_
        .take(key_,
              [&] {
                const std::uint64_t count = real_->take();
                return count > 0 ? std::optional(count) : std::nullopt;
              })
        .value_or(0);
  }

 private:
  Tape& tape_;
  std::string key_;
  std::unique_ptr<ForkCounter> real_;
};

class TapedBackend final : public Backend {
 public:
  TapedBackend(Tape& tape, std::unique_ptr<Backend> real)
      : tape_(tape), real_(std::move(real)), traits_(tape.ask("backend", [&] { return real_->traits(); })) {}

  const Traits& traits() const override { return traits_; }

  std::unique_ptr<Attachment> attach(pid_t pid, std::span<const Probe> probes) override {
    auto attached = std::make_unique<Attachment>();
    tape_.ask(fmt::format("{} attached", pid),
              [&] { return (attached = real_->attach(pid, probes)) != nullptr; });
    return attached;
  }
  ProbeCosts costs_of(std::span<const Probe> probes) override {
    return tape_.ask("costs", [&] { return real_->costs_of(probes); });
  }
  std::unique_ptr<ForkCounter> count_forks(pid_t tid) override {
    return std::make_unique<TapedForkCounter>(tape_, tid, real_ ? real_->count_forks(tid) : nullptr);
  }
  std::unique_ptr<LoopChannel> open_channel(trace::ThreadId thread) override {
    return std::make_unique<TapedChannel>(tape_, thread.tid, real_ ? real_->open_channel(thread) : nullptr);
  }

  void wait(trace::Duration length, const SnapshotReader& reader) override {
    pass_snapshots("early snapshots", reader,
                   [&](const SnapshotReader& noting) { real_->wait(length, noting); });
  }
  void doze(trace::Duration length) override {
    if (real_) real_->doze(length);
  }
  void read_snapshots(const SnapshotReader& reader) override {
    pass_snapshots("snapshots", reader, [&](const SnapshotReader& noting) { real_->read_snapshots(noting); });
  }

  bool read_records(const RecordReader& reader, std::size_t limit) override {
    const std::vector<RecordRow> rows = tape_.take("records", [&] {
      std::vector<RecordRow> found;
      real_->read_records(
          [&](const record& hit) {
            found.push_back(row_of(hit, std::exchange(last_time_, hit.time_ns)));
            reader(hit);
          },
          limit);
      return found;
    });
    for (const RecordRow& row : std::span(rows).first(real_ ? 0 : rows.size())) {
      const job_record hit = record_from(row, last_time_);
      last_time_ = hit.head.time_ns;
      reader(hit.head);
    }
    return rows.size() < limit;
  }

  std::uint64_t lost_records() const override {
    return tape_.ask("lost records", [&] { return real_->lost_records(); });
  }
  std::uint64_t lost_snapshots() const override {
    return tape_.ask("lost snapshots", [&] { return real_->lost_snapshots(); });
  }

 private:
  void pass_snapshots(const std::string& question, const SnapshotReader& reader,
                      const std::function<void(const SnapshotReader&)>& read_real) {
    const std::vector<TakenNote> notes = tape_.take(question, [&] {
      std::vector<TakenNote> found;
      read_real([&](TakenSnapshot taken) {
        found.push_back({taken.head, taken.job, taken.elapsed, taken.cost, taken.is_waiting, taken.ready_fd,
                         tape_.note_of(taken.snapshot)});
        reader(std::move(taken));
      });
      return found;
    });
    if (real_) return;
    for (const TakenNote& note : notes)
      reader({note.head, note.job, note.elapsed, note.cost, note.is_waiting, note.ready_fd,
              Tape::snapshot_from(note.snapshot)});
  }

  Tape& tape_;
  std::unique_ptr<Backend> real_;
  Traits traits_;
  std::uint64_t last_time_ = 0;
};

}  // namespace

std::unique_ptr<Backend> taped_backend(Tape& tape, std::unique_ptr<Backend> real) {
  return std::make_unique<TapedBackend>(tape, std::move(real));
}

}  // namespace loopscope::tape
