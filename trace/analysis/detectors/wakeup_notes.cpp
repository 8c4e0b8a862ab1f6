#include "trace/analysis/detectors/wakeup_notes.hpp"

#include <algorithm>
#include <utility>

#include "trace/analysis/wording/wording.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_storm = 1s;
/// The loop may be so little busy that it takes this long to catch the callback running.
constexpr Duration patience_for_callback = 3s;
constexpr Duration longest_pause = 1s;
constexpr std::size_t most_notes_for_a_loop = 4;

}  // namespace

void WakeupNotes::add(Time now, const LoopWoken& woken) {
  const Duration span = bounded(woken.span);
  if (storm_ && (storm_->waker != woken.waker || now - span - storm_->end > longest_pause)) cut_off();
  Storm& storm = storm_ ? *storm_ : storm_.emplace(Storm{woken.waker});
  storm.end = now;
  accumulate(storm.length, span);
  storm.wakeups += woken.wakeups;
  if (std::exchange(storm.has_new_samples, false)) ++storm.spans_with_samples;
  // A promise's resolver, or a wrapper of the runtime's, says less than the code that the samples find.
  if (!woken.callback.empty() && woken.callback.front().owner != Frame::Owner::runtime)
    storm.callback = woken.callback.front();
  if (storm.length >= (storm.callback ? shortest_storm : patience_for_callback)) cut_off();
}

void WakeupNotes::add(const StackSample& sample) {
  const auto is_runtime = [](const Frame& frame) { return frame.owner == Frame::Owner::runtime; };
  if (!storm_ || std::ranges::all_of(sample.stack, is_runtime)) return;
  storm_->jobs.add(sample.stack, sample.weight);
  storm_->has_new_samples = true;
}

std::optional<Frame> WakeupNotes::Storm::sampled_function() const {
  const auto winner = jobs.winner();
  return winner && winner->share > 0.5 && spans_with_samples > 2 ? std::optional(winner->frame)
                                                                 : std::nullopt;
}

void WakeupNotes::cut_off() {
  if (storm_ && storm_->length >= shortest_storm) note(*storm_);
  storm_.reset();
}

void WakeupNotes::note(const Storm& storm) {
  const auto function = storm.callback ? storm.callback : storm.sampled_function();
  const bool is_news =
      function || std::ranges::count(noted_, storm.waker, [](const auto& each) { return each.first; }) == 0;
  if (!is_news || noted_.size() == most_notes_for_a_loop) return;
  if (!noted_.emplace(storm.waker, function_of(function.value_or(Frame{}))).second) return;
  const double rate = static_cast<double>(storm.wakeups) / Seconds(storm.length).count();
  context_.note(word_wakeups(thread_, storm.waker, rate, function, storm.callback.has_value()));
}

}  // namespace loopscope::trace
