#include "trace/analysis/losses.hpp"

#include <algorithm>

#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

void add_saturating(std::uint64_t& total, std::uint64_t count) {
  total += std::min(count, UINT64_MAX - total);
}

bool leaves_loops_in_sight(const Lost& lost) {
  return lost.what == Loss::stack_samples || lost.what == Loss::details;
}

std::string_view cause_of_overrun(Loss what) {
  return what == Loss::events
             ? "they came faster than they were read, so figures may be low. A coarser --detail loses fewer."
             : "they came faster than they were named.";
}

}  // namespace

bool Losses::add(Lost lost, Duration stall_threshold) {
  constexpr std::ptrdiff_t max_causes_of_a_kind = 8;
  if (lost.count == 0 || (lost.what == Loss::intervals && lost.length < stall_threshold)) return false;
  if (lost.cause.empty()) lost.cause = cause_of_overrun(lost.what);
  add_saturating(counts_.at(static_cast<std::size_t>(lost.what)), lost.count);
  if (lost.what == Loss::intervals) longest_interval_ = std::max(longest_interval_, lost.length);
  for (Lost& known : causes_) {
    if (known.what != lost.what || known.cause != lost.cause) continue;
    add_saturating(known.count, lost.count);
    known.length = std::max(known.length, lost.length);
    return false;
  }
  if (std::ranges::count(causes_, lost.what, &Lost::what) == max_causes_of_a_kind) return false;
  causes_.push_back(std::move(lost));
  std::ranges::stable_sort(causes_, {}, leaves_loops_in_sight);
  return true;
}

void Losses::restart() {
  Losses kept;
  kept.counts_.at(static_cast<std::size_t>(Loss::readings)) = (*this)[Loss::readings];
  kept.causes_ = causes_;
  std::erase_if(kept.causes_, [](const Lost& lost) { return lost.what != Loss::readings; });
  *this = std::move(kept);
}

std::vector<std::string> Losses::notes() const {
  std::vector<std::string> notes(causes_.size());
  std::ranges::transform(causes_, notes.begin(), loss_note);
  return notes;
}

bool Losses::may_hide(Duration stall) const {
  return (*this)[Loss::events] > 0 || (*this)[Loss::readings] > 0 ||
         ((*this)[Loss::intervals] > 0 && longest_interval_ >= stall);
}

std::string loss_note(const Lost& lost) {
  constexpr std::array<std::string_view, loss_names.size()> nouns{"event", "stack sample", "reading",
                                                                  "interval", "detail"};
  return fmt::format("Lost {}{}: {}", counted(lost.count, nouns.at(static_cast<std::size_t>(lost.what))),
                     lost.length > Duration::zero() ? " of up to " + duration_text(lost.length) : "",
                     lost.cause.empty() ? cause_of_overrun(lost.what) : lost.cause);
}

}  // namespace loopscope::trace
