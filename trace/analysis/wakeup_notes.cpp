#include "trace/analysis/wakeup_notes.hpp"

#include "trace/analysis/wording.hpp"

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
  if (storm.length < shortest_storm) return;

  // A promise's resolver, or a wrapper of the runtime's, says less than the code that the samples find.
  const bool is_named = !woken.callback.empty() && woken.callback.front().owner != Frame::Owner::runtime;
  const auto sampled = storm.jobs.winner();
  if (!is_named && !sampled && storm.length < patience_for_callback) return;
  note(storm, is_named ? woken.callback.front() : sampled ? sampled->frame : std::optional<Frame>());
  storm_.reset();
}

void WakeupNotes::add(const StackSample& sample) {
  if (storm_) storm_->jobs.add(sample.stack, sample.weight);
}

void WakeupNotes::cut_off() {
  if (storm_ && storm_->length >= shortest_storm) {
    const auto sampled = storm_->jobs.winner();
    note(*storm_, sampled ? sampled->frame : std::optional<Frame>());
  }
  storm_.reset();
}

void WakeupNotes::note(const Storm& storm, const std::optional<Frame>& callback) {
  const bool is_news =
      callback || std::ranges::count(noted_, storm.waker, [](const auto& each) { return each.first; }) == 0;
  if (!is_news || noted_.size() == most_notes_for_a_loop) return;
  if (!noted_.emplace(storm.waker, function_of(callback.value_or(Frame{}))).second) return;
  const double rate = static_cast<double>(storm.wakeups) / Seconds(storm.length).count();
  context_.note(word_wakeups(thread_, storm.waker, rate, callback));
}

}  // namespace loopscope::trace
