// A tape holds what a real run's sources answered to capture, so that capture can be run again without them.
#pragma once

#include <map>
#include <mutex>

#include "probes/capture/session.hpp"
#include "tests/tape/encoding.hpp"
#include "trace/error.hpp"

namespace loopscope::tape {

/// Answers are kept by step and by question, not in one sequence. So a tape still plays after a change that
/// makes capture ask more, less or in another order.
class Tape {
 public:
  /// To record.
  Tape() = default;
  /// To replay.
  explicit Tape(const Json& recorded);

  bool is_replay() const { return is_replay_; }
  /// While recording: `action` is what the driver does next.
  void begin_step(Json action);
  /// While replaying: the next action, or null at the end.
  Json next_step();
  Json to_json() const { return {{"steps", steps_}, {"facts", facts_}}; }

  // While recording, these call `source` and note its answer, or its Error. While replaying, they do not.

  /// For a state. Asked more often than it was recorded, it stays as it last was.
  template <typename Source>
  auto ask(const std::string& question, const Source& source) {
    using Answer = decltype(source());
    if (is_replay_) return decode<Answer>(state(question));
    try {
      Answer answer = source();
      note(question, answer);
      return answer;
    } catch (const Error& error) {
      note(question, {{"error", error.what()}});
      throw;
    }
  }

  /// For news, which is given only once. An empty answer is no news.
  template <typename Source>
  auto take(const std::string& question, const Source& source) {
    using Answer = decltype(source());
    if (is_replay_) return decode<Answer>(news(question));
    Answer answer = source();
    if (Json encoded = answer; !encoded.empty())
      steps_.back()["news"][question].push_back(std::move(encoded));
    return answer;
  }

  /// For what has one answer, whenever it is asked. Any thread may call it.
  template <typename Source>
  auto recall(const std::string& question, const Source& source) {
    using Answer = decltype(source());
    if (is_replay_) return decode<Answer>(facts_.value(question, Json()));
    Answer answer = source();
    const std::scoped_lock lock(mutex_);
    facts_.emplace(question, answer);
    return answer;
  }

  /// A short name for a snapshot, whose bytes stay off the tape. Any thread may call it.
  std::uint64_t id_of(const probes::Snapshot& taken);
  SnapshotNote note_of(const probes::Snapshot& taken) { return {id_of(taken), taken.tick_depth()}; }
  static probes::Snapshot snapshot_from(const SnapshotNote& note);

 private:
  template <typename Answer>
  static Answer decode(const Json& answer) {
    if (answer.contains("error")) throw Error(answer.at("error").get<std::string>());
    return answer.is_null() ? Answer{} : answer.get<Answer>();
  }
  void note(const std::string& question, Json answer);
  void drop_repeats();
  Json state(const std::string& question);
  Json news(const std::string& question);

  bool is_replay_ = false;
  Json steps_ = Json::array();
  std::size_t next_step_ = 0;
  std::map<std::string, Json> last_states_;
  std::map<std::string, std::deque<Json>> states_;  ///< of this step, not yet given
  std::map<std::string, std::deque<Json>> news_;

  std::mutex mutex_;  ///< for what follows
  Json facts_ = Json::object();
  std::map<std::size_t, std::uint64_t> snapshot_ids_;  ///< by hash
};

/// Each passes its questions through the tape. `real` is null for a replay.
std::unique_ptr<probes::Host> taped_host(Tape& tape, std::unique_ptr<probes::Host> real);
std::unique_ptr<probes::Backend> taped_backend(Tape& tape, std::unique_ptr<probes::Backend> real);
std::unique_ptr<probes::Runtime> taped_runtime(Tape& tape, std::string name,
                                               std::unique_ptr<probes::Runtime> real);
/// What a taped one stands for, while recording.
std::shared_ptr<probes::Process> real_process(const probes::Process& taped);
probes::LoopReader& real_reader(const probes::LoopReader& taped);

/// `real` is empty for a replay.
probes::Sources taped_sources(Tape& tape, probes::Sources real);
/// Runs capture on a recorded tape.
void replay(const Json& recorded, trace::EventSink& sink);

}  // namespace loopscope::tape
