#include "trace/analysis/detectors/culprit_vote.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "trace/analysis/profile/busy_profile.hpp"
#include "trace/analysis/state/context.hpp"
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

using Owner = Frame::Owner;

constexpr std::size_t max_candidates = 128;
constexpr std::size_t max_runners_up = 2;
/// A finding keeps this many frames from the culprit outwards, and half as many within it.
constexpr std::size_t max_frames = 64;

std::optional<std::size_t> innermost_place(const Stack& stack) {
  const auto found = std::ranges::find_if(stack, [](const Frame& f) { return f.owner != Owner::runtime; });
  return found == stack.end() ? std::nullopt : std::optional<std::size_t>(found - stack.begin());
}

/// A framework's frames lie outside the user's handler, and a native program's `main` outside its loop.
std::optional<std::size_t> outermost_place(const Stack& stack) {
  auto first = std::find_if(stack.rbegin(), stack.rend(), runs_a_loop);
  if (first == stack.rend()) first = stack.rbegin();
  for (const Owner owner : {Owner::user, Owner::dependency}) {
    const auto found = std::find_if(first, stack.rend(), [&](const Frame& f) { return f.owner == owner; });
    if (found != stack.rend()) return stack.rend() - found - 1;
  }
  return std::nullopt;
}

std::optional<std::size_t> place_by(CulpritVote::Rule rule, const Stack& stack) {
  using Rule = CulpritVote::Rule;
  const auto is_preferred = [&](const Frame& frame) {
    return rule == Rule::asker ? frame.owner == Owner::user
                               : rule == Rule::submitter && frame.owner != Owner::runtime && !frame.native;
  };
  if (const auto found = std::ranges::find_if(stack, is_preferred); found != stack.end())
    return found - stack.begin();
  return rule == Rule::innermost || rule == Rule::submitter ? innermost_place(stack) : outermost_place(stack);
}

/// `frames` goes outwards from one in a dependency. Generated code has no package, but its neighbours may.
void find_caller(std::span<const Frame> frames, Culprit& culprit) {
  const auto caller = std::ranges::find(frames, Owner::user, &Frame::owner);
  if (caller != frames.end()) culprit.caller = *caller;
  for (const Frame& frame : std::span(frames.begin(), caller)) {
    const std::string_view package = package_of(frame);
    if (!package.empty() && (culprit.caller || culprit.package.empty())) culprit.package = package;
  }
}

Stack around(const Stack& stack, std::size_t place) {
  Stack kept = both_ends(std::span(stack).first(place), max_frames / 2);
  std::ranges::move(both_ends(std::span(stack).subspan(place), max_frames), std::back_inserter(kept));
  return kept;
}

/// The async frames of `example`, if its others from `place` on are `callers`.
std::span<const Frame> awaiting_in(std::span<const Frame> example, std::size_t place,
                                   std::span<const Frame> callers) {
  const auto outer = example.subspan(std::min(place, example.size()));
  const auto awaiting = std::ranges::find_if(outer, &Frame::async);
  const bool is_same =
      std::ranges::equal(std::span(outer.begin(), awaiting), callers, SameFunction{.same_line = true});
  return {is_same ? awaiting : outer.end(), outer.end()};
}

constexpr auto weight_of = [](const auto& entry) { return entry.second.weight; };

}  // namespace

void CulpritVote::count(Candidates& candidates, const Stack& stack, const Stack& awaiting, std::size_t place,
                        Duration weight) {
  const Frame& frame = place < stack.size() ? stack[place] : awaiting[place - stack.size()];
  Frame key = function_of(frame);
  key.line = frame.line;
  if (candidates.size() == max_candidates && !candidates.contains(key)) {
    const auto standing = [](const auto& entry) {
      return bounded(entry.second.weight + entry.second.head_start);
    };
    const auto lightest = std::ranges::min_element(candidates, {}, standing);
    candidates[key].head_start = standing(*lightest);
    candidates.erase(lightest);
  }
  Candidate& candidate = candidates[std::move(key)];
  const auto weight_at = [&](std::size_t at) -> Duration& {
    return candidate.weight_by_place[std::min(at, candidate.weight_by_place.size() - 1)];
  };
  // The first sample is the least typical, so the example is renewed each time that the weight doubles.
  const bool is_due = std::bit_width<std::uint64_t>((candidate.weight + bounded(weight)).count()) >
                      std::bit_width<std::uint64_t>(candidate.weight.count());
  accumulate(candidate.weight, weight);
  accumulate(weight_at(place), weight);
  // A rare visit to the compiler or the collector must not stand for the whole stall.
  const Duration lead = weight_at(place) - weight_at(candidate.place);
  if (!candidate.example.empty() && (lead < Duration::zero() || (lead == Duration::zero() && !is_due)))
    return;
  // Those that await it may be out of reach by the time that the last sample of a stall is read.
  const std::span<const Frame> outer =
      awaiting.empty() ? awaiting_in(candidate.example, candidate.place, std::span(stack).subspan(place))
                       : awaiting;
  Stack example = stack;
  example.insert(example.end(), outer.begin(), outer.end());
  candidate.example = std::move(example);
  candidate.place = place;
}

void CulpritVote::add(const Stack& stack, const Stack& awaiting, Duration weight) {
  if (stack.empty()) return accumulate(stackless_, weight);
  accumulate(total_, weight);
  auto place = place_by(rule_, stack);
  if (!place && (rule_ == Rule::innermost || rule_ == Rule::submitter)) {
    if (const auto awaiter = innermost_place(awaiting)) place = stack.size() + *awaiter;
  }
  count(place ? candidates_ : abstained_, stack, awaiting, place.value_or(0), weight);
}

std::optional<Culprit> CulpritVote::winner() const {
  struct Tally {
    Duration weight{};
    const Candidate* heaviest_line = nullptr;
  };
  std::map<Frame, Tally> functions;
  for (const auto& [frame, candidate] : candidates_) {
    Tally& tally = functions[function_of(frame)];
    accumulate(tally.weight, candidate.weight);
    if (tally.heaviest_line == nullptr || candidate.weight > tally.heaviest_line->weight)
      tally.heaviest_line = &candidate;
  }
  std::vector<Tally> ranked;
  ranked.reserve(functions.size());
  for (const auto& entry : functions) ranked.push_back(entry.second);
  if (ranked.empty()) return std::nullopt;
  std::ranges::stable_sort(ranked, std::greater{}, &Tally::weight);
  const auto share_of = [&](const Tally& tally) {
    return Seconds(tally.weight) / std::max(total_, Duration(1));
  };

  const Candidate& chosen = *ranked.front().heaviest_line;
  Culprit culprit{.frame = chosen.example[chosen.place],
                  .stack = around(chosen.example, chosen.place),
                  .share = share_of(ranked.front()),
                  .stackless = Seconds(stackless_) / std::max(stackless_ + total_, Duration(1))};
  if (culprit.frame.owner == Owner::dependency)
    find_caller(std::span(chosen.example).subspan(chosen.place), culprit);
  if (culprit.share >= Culprit::spread_below) return culprit;
  for (const Tally& tally : std::span(ranked).subspan(1, std::min(ranked.size() - 1, max_runners_up)))
    culprit.runners_up.push_back({tally.heaviest_line->example[tally.heaviest_line->place], share_of(tally)});
  return culprit;
}

Stack CulpritVote::runtime_stack() const {
  const auto heaviest = std::ranges::max_element(abstained_, {}, weight_of);
  return heaviest == abstained_.end() ? Stack{} : around(heaviest->second.example, 0);
}

}  // namespace loopscope::trace
