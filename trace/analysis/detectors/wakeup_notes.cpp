#include "trace/analysis/detectors/wakeup_notes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_storm = 1s;
/// The loop may be so little busy that it takes this long to catch the callback running.
constexpr Duration max_wait_for_callback = 3s;
constexpr Duration longest_pause = 1s;
constexpr std::size_t most_notes_for_a_loop = 4;

/// Unless `is_callback`, the function is only the one that most samples had.
std::string wakeups_note(ThreadId thread, Waker waker, double rate, const std::optional<Frame>& function,
                         bool is_callback) {
  // Two digits, since the rate varies more than that.
  const double step = std::pow(10, std::max(std::floor(std::log10(std::max(rate, 1.0))) - 1, 0.0));
  std::string text = fmt::format(
      "The {} of pid {} is woken about {:.0f} times a second by {}",
      thread.tid == thread.pid ? "main loop" : fmt::format("worker loop {}", thread.tid), thread.pid,
      std::round(rate / step) * step, waker == Waker::timer ? "one timer" : "pool jobs that move no data");
  if (function) {
    text += fmt::format("{} {}", is_callback ? ", for" : ", while it mostly runs", name_of(*function));
    if (function->start_line != 0) text += " at " + place_text(function_of(*function));
  }
  return text + (waker == Waker::timer ? ". If that is not meant, check its delay: one that is zero, "
                                         "negative or too large runs at once."
                                       : ". If that is not meant, check that the callback stops, or waits, "
                                         "when a job gets nothing done.");
}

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
  if (storm.length >= (storm.callback ? shortest_storm : max_wait_for_callback)) cut_off();
}

void WakeupNotes::add(const StackSample& sample) {
  const auto is_runtime = [](const Frame& frame) { return frame.owner == Frame::Owner::runtime; };
  if (!storm_ || std::ranges::all_of(sample.stack, is_runtime)) return;
  storm_->jobs.add(sample.stack, {}, sample.weight);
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
  context_.note(wakeups_note(thread_, storm.waker, rate, function, storm.callback.has_value()));
}

}  // namespace loopscope::trace
