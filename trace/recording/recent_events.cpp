#include "trace/recording/recent_events.hpp"

namespace loopscope::trace {
namespace {

/// In events' worth of memory: about 25 MB.
constexpr std::size_t max_weight = 200'000;
constexpr std::size_t note_slots = 100;

enum Place : std::size_t { process_place, detail_place, pool_place, loop_place, first_queue_place };

std::size_t event_weight(const Event& event) {
  if (const auto* sample = std::get_if<StackSample>(&event.payload)) return 1 + 2 * sample->stack.size();
  if (const auto* origin = std::get_if<JobOrigin>(&event.payload)) return 1 + 2 * origin->stack.size();
  return 1;
}

template <typename... Ts>
struct Overloaded : Ts... {
  using Ts::operator()...;
};
template <typename... Ts>
Overloaded(Ts...) -> Overloaded<Ts...>;

}  // namespace

void RecentEvents::on_event(const Event& event) {
  if (const auto* began = std::get_if<RecordingBegan>(&event.payload)) {
    began_ = *began;
    return;
  }
  events_.push_back(event);
  weight_ += event_weight(event);
  while (weight_ > max_weight || event.time - events_.front().time > span_ + began_.stall_threshold)
    forget_oldest();
}

void RecentEvents::forget_oldest() {
  const Event& event = events_.front();
  const ThreadId thread = event.thread;
  const auto stand = [&](std::size_t place) { standing_[{thread, place}] = event.payload; };
  const auto move_to = [&](std::optional<Phase> phase) {
    const auto loop = standing_.find({thread, loop_place});
    if (loop == standing_.end()) return;
    const auto& found = std::get<LoopFound>(loop->second);
    loop->second = LoopFound{.name = found.name, .phase = phase, .thread_name = found.thread_name};
  };
  const auto end_before = [&](ThreadId next) {
    standing_.erase(standing_.lower_bound({thread, 0}), standing_.lower_bound({next, 0}));
  };
  std::visit(
      Overloaded{
          [&](const ProcessFound&) { stand(process_place); },
          [&](const DetailChanged&) { stand(detail_place); }, [&](const PoolSampled&) { stand(pool_place); },
          [&](LoopFound found) {
            // It will stand for a later moment than it was sent at.
            found.age.reset();
            standing_[{thread, loop_place}] = std::move(found);
          },
          [&](const QueueDepth& depth) { stand(first_queue_place + static_cast<std::size_t>(depth.queue)); },
          [&](const Note& note) {
            standing_[{{}, std::hash<std::string>{}(note.text) % note_slots}] = note;
          },
          [&](const PhaseBegan& began) { move_to(began.phase); },
          [&](const Polled&) { move_to(Phase::poll); },
          [&](const LoopSampled& sampled) { move_to(sampled.phase); },
          [&](const LoopEnded&) {
            end_before({thread.pid, thread.tid + 1});
          },
          [&](const ProcessEnded&) {
            end_before({thread.pid + 1, 0});
          },
          [](const auto&) {}},
      event.payload);
  start_ = event.time;
  weight_ -= event_weight(event);
  events_.pop_front();
}

Time RecentEvents::replay(EventSink& sink) const {
  RecordingBegan began = began_;
  began.unix_time += start_;
  sink.on_event({{}, {}, began});
  for (const auto& [place, payload] : standing_) sink.on_event({{}, place.first, payload});
  for (const Event& event : events_) sink.on_event({event.time - start_, event.thread, event.payload});
  return start_;
}

}  // namespace loopscope::trace
