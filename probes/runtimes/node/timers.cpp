// Node keeps a ring of timers for each delay, and those rings in a priority queue.
#include "probes/runtimes/node/timers.hpp"

#include <algorithm>
#include <cmath>

#include "probes/process/cycle_detector.hpp"
#include "probes/runtimes/v8/objects.h"

namespace loopscope::probes::node {
namespace {

using v8::Heap;
using v8::Value;

std::optional<trace::Duration> from_ms(std::optional<double> ms) {
  constexpr double longest = 1e12;
  if (!ms || !(std::abs(*ms) < longest)) return std::nullopt;
  return std::chrono::duration_cast<trace::Duration>(std::chrono::duration<double, std::milli>(*ms));
}

class TimerWalk {
 public:
  TimerWalk(const Memory& live, const v8::Layout& layout, v8::Functions* functions, Address callback)
      : live_(live),
        cached_(live),
        heap_(cached_, layout),
        functions_(functions),
        context_(heap_.field(heap_.value_at(callback), layout.function_context)),
        referenced_key_(heap_.variable(context_, "kRefed")) {}

  /// On Node's own clock, which starts with its Environment.
  std::optional<trace::Duration> next_expiry() const {
    return from_ms(heap_.number(heap_.variable(context_, "nextExpiry")));
  }

  /// Of the list that is due first. While timers run, it is the one that they are taken from.
  std::optional<trace::Duration> first_expiry() {
    return from_ms(heap_.number(get(heap_.element(queued_lists(), 1), "expiry")));
  }

  /// The first `wanted` of those that are referenced, among `max_steps` of all. Their `due_in` is on that
  /// clock too.
  std::vector<trace::Keeper> timers(std::size_t wanted, std::size_t max_steps) {
    std::vector<trace::Keeper> found;
    const Value lists = queued_lists();
    std::size_t steps = 0;
    const auto goes_on = [&] { return found.size() < wanted && ++steps < max_steps; };
    for (int index = 0; index < heap_.length_of(lists) && goes_on(); ++index) {
      const Value list = heap_.element(lists, index);
      if (!offset_of(list, "expiry", std::string_view("expiry"))) continue;
      CycleDetector<Value> cycles;
      for (Value timer = get(list, "_idlePrev");
           timer != list && timer.is_object() && !cycles.has_seen(timer) && goes_on();
           timer = get(timer, "_idlePrev")) {
        if (is_referenced(timer)) found.push_back(describe(timer));
      }
    }
    return found;
  }

  std::optional<NextTimer> next() {
    // The queue is a binary heap that starts at 1.
    const Value list = heap_.element(queued_lists(), 1);
    const Value timer = get(list, "_idlePrev");
    const Value shared = v8::shared_info_of(heap_, get(timer, "_onTimeout"));
    const auto delay = from_ms(heap_.number(get(timer, "_idleTimeout")));
    if (!shared.is_object() || !delay) return std::nullopt;
    return NextTimer{{shared.bits}, *delay};
  }

 private:
  /// The queue's fields are private, but only one of them is an array.
  Value queued_lists() const {
    constexpr std::int64_t first_field = 3, last_field = 8;
    const Value queue = heap_.variable(context_, "timerListQueue");
    for (std::int64_t field = first_field; field <= last_field; ++field) {
      const Value array = heap_.field(queue, field * std::int64_t{word_size});
      if (heap_.type_of(array) == heap_.layout().js_array_type) return heap_.field(array, V8_OBJECT_ELEMENTS);
    }
    return {};
  }

  template <typename Key>
  std::optional<int> offset_of(Value object, std::string_view label, Key key) {
    const auto [place, is_new] = offsets_.try_emplace({heap_.field(object, 0), label});
    if (is_new) place->second = heap_.find_property(object, key);
    return place->second;
  }
  template <typename Key>
  Value property(Value object, std::string_view label, Key key) {
    const auto offset = offset_of(object, label, key);
    return offset ? heap_.field(object, *offset) : Value{};
  }
  Value get(Value object, std::string_view name) { return property(object, name, name); }
  bool is_referenced(Value timer) { return heap_.is_true(property(timer, "kRefed", referenced_key_)); }

  trace::Keeper describe(Value timer) {
    trace::Keeper keeper{"timer"};
    const auto start = from_ms(heap_.number(get(timer, "_idleStart")));
    const auto delay = from_ms(heap_.number(get(timer, "_idleTimeout")));
    if (start && delay) keeper.due_in = *start + *delay;
    if (heap_.number(get(timer, "_repeat")) > 0) keeper.repeat = delay;
    if (functions_ == nullptr) return keeper;
    const Value callback = get(timer, "_onTimeout");
    const auto [known, is_new] = callbacks_.try_emplace(v8::shared_info_of(heap_, callback));
    if (const auto definition = is_new ? functions_->definition_of(heap_, live_, callback) : std::nullopt)
      known->second = definition->original();
    keeper.callback = known->second;
    return keeper;
  }

  const Memory& live_;
  CachedMemory cached_;
  Heap heap_;
  v8::Functions* functions_;
  Value context_;
  Value referenced_key_;
  std::map<std::pair<Value, std::string_view>, std::optional<int>> offsets_;  ///< by an object's map
  std::map<Value, std::optional<trace::Frame>> callbacks_;
};

}  // namespace

std::vector<trace::Keeper> read_timers(const Memory& memory, const v8::Layout& layout,
                                       v8::Functions* functions, Address callback,
                                       std::optional<trace::Duration> next_due, std::size_t count) {
  // Millions that are not referenced, such as a cache's, may come before the one that is.
  constexpr std::size_t max_steps = 20'000'000;
  TimerWalk walk(memory, layout, functions, callback);
  const auto next_expiry = walk.next_expiry();
  std::vector<trace::Keeper> timers = walk.timers(std::min(count, max_timers), max_steps);
  std::ranges::stable_sort(timers, {}, &trace::Keeper::due_in);
  for (trace::Keeper& timer : timers) {
    // While timers run, nothing ties Node's clock to ours.
    timer.due_in = timer.due_in && next_due && next_expiry
                       ? std::optional(*timer.due_in - *next_expiry + *next_due)
                       : std::nullopt;
  }
  return timers;
}

bool has_overdue_timer(const Memory& memory, const v8::Layout& layout, Address callback,
                       trace::Duration first_due) {
  if (first_due > trace::Duration::zero()) return false;
  TimerWalk walk(memory, layout, nullptr, callback);
  // While timers run, Node has no next expiry until one of them starts a timer, and the handle with it.
  const auto first_expiry = walk.next_expiry() ? walk.next_expiry() : walk.first_expiry();
  return first_expiry &&
         std::ranges::any_of(walk.timers(max_timers, 2 * max_timers), [&](const trace::Keeper& timer) {
           return timer.due_in && *timer.due_in <= *first_expiry - first_due;
         });
}

std::optional<NextTimer> read_next_timer(const Memory& memory, const v8::Layout& layout, Address callback) {
  return TimerWalk(memory, layout, nullptr, callback).next();
}

}  // namespace loopscope::probes::node
