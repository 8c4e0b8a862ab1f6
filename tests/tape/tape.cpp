#include "tests/tape/tape.hpp"

#include <fmt/core.h>

#include "probes/capture/tracer.hpp"

namespace loopscope::tape {

Tape::Tape(const Json& recorded)
    : is_replay_(true), steps_(recorded.at("steps")), facts_(recorded.at("facts")) {
  // A question that is asked sooner than it was recorded gets the first answer that it ever had.
  for (const Json& step : steps_) {
    if (!step.contains("states")) continue;
    for (const auto& [question, answers] : step.at("states").items())
      last_states_.emplace(question, answers.front());
  }
}

void Tape::note(const std::string& question, Json answer) {
  steps_.back()["states"][question].push_back(std::move(answer));
}

void Tape::drop_repeats() {
  if (steps_.empty() || !steps_.back().contains("states")) return;
  auto& states = steps_.back().at("states").get_ref<Json::object_t&>();
  for (auto state = states.begin(); state != states.end();) {
    auto& answers = state->second.get_ref<Json::array_t&>();
    while (answers.size() > 1 && answers.back() == answers[answers.size() - 2]) answers.pop_back();
    const auto [last, is_new] = last_states_.try_emplace(state->first);
    const bool is_unchanged =
        std::exchange(last->second, answers.back()) == answers.back() && answers.size() == 1;
    state = is_unchanged && !is_new ? states.erase(state) : std::next(state);
  }
}

void Tape::begin_step(Json action) {
  drop_repeats();
  steps_.push_back({{"action", std::move(action)}});
}

Json Tape::next_step() {
  for (const auto& [question, answers] : std::exchange(states_, {})) {
    if (!answers.empty()) last_states_[question] = answers.back();
  }
  if (next_step_ == steps_.size()) return nullptr;
  Json& step = steps_[next_step_++];
  for (const auto& [question, answers] : step["states"].items())
    states_[question].assign(answers.begin(), answers.end());
  for (const auto& [question, answers] : step["news"].items())
    std::ranges::move(answers, std::back_inserter(news_[question]));
  return step.at("action");
}

Json Tape::state(const std::string& question) {
  Json& last = last_states_[question];
  if (std::deque<Json>& answers = states_[question]; !answers.empty()) {
    last = std::move(answers.front());
    answers.pop_front();
  }
  return last;
}

Json Tape::news(const std::string& question) {
  std::deque<Json>& answers = news_[question];
  if (answers.empty()) return nullptr;
  Json answer = std::move(answers.front());
  answers.pop_front();
  return answer;
}

std::uint64_t Tape::id_of(const probes::Snapshot& taken) {
  if (is_replay_) return taken.head.stack_start;
  const auto hash = [](std::span<const std::byte> bytes) {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  };
  const std::size_t all = hash(std::as_bytes(std::span(taken.head.registers.value))) + taken.head.phase_word +
                          taken.head.state + 3 * hash(std::as_bytes(std::span(taken.frames))) +
                          5 * hash(std::as_bytes(std::span(taken.stack)));
  const std::scoped_lock lock(mutex_);
  return snapshot_ids_.try_emplace(all, snapshot_ids_.size() + 1).first->second;
}

probes::Snapshot Tape::snapshot_from(const SnapshotNote& note) {
  return {{.tick_depth = static_cast<std::uint32_t>(note.tick_depth.value_or(0)),
           .has_tick_depth = note.tick_depth.has_value(),
           .stack_start = note.id}};
}

probes::Sources taped_sources(Tape& tape, probes::Sources real) {
  const auto recognise = [&tape,
                          real_recognise = real.recognise](const std::shared_ptr<probes::Process>& process) {
    std::unique_ptr<probes::Runtime> runtime;
    const std::string name = tape.ask(fmt::format("{} runtime", process->pid()), [&] {
      runtime = real_recognise(real_process(*process));
      return runtime ? runtime->describe().runtime : "";
    });
    return name.empty() ? nullptr
                        : taped_runtime(tape, fmt::format("{} {}", process->pid(), name), std::move(runtime));
  };
  return {taped_host(tape, std::move(real.host)), taped_backend(tape, std::move(real.backend)), recognise,
          !tape.is_replay()};
}

void replay(const Json& recorded, trace::EventSink& sink) {
  Tape tape(recorded);
  const probes::TraceOptions options = tape.next_step().at("start");
  probes::Tracer tracer(options, taped_sources(tape, {}), sink);
  for (Json action; !(action = tape.next_step()).is_null();) {
    if (action == "step") {
      tracer.step();
    } else if (action == "finish") {
      tracer.finish();
    } else {
      tracer.follow(action.at("follow"));
    }
  }
}

}  // namespace loopscope::tape
