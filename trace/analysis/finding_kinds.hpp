// The one table of the kinds of finding.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace loopscope::trace {

struct KindTraits {
  /// What it covers. Where two findings of a loop overlap, the earlier of these is the more specific.
  enum Scope : std::uint8_t {
    stall,       ///< one stretch without a poll
    iterations,  ///< a run of iterations
    period,      ///< a longer time, which other findings may lie within
    pool
  };
  /// Which stack samples vote for its culprit, and with which of their frames.
  enum Blame : std::uint8_t {
    running,  ///< those on the CPU, with the innermost
    asleep,   ///< the others, with the innermost
    all,      ///< all, with the innermost
    jobs,     ///< all, with the outermost: the fault is that a job keeps being run, not that one takes long
    holder    ///< those of the thread that held the GIL, with the innermost
  };

  std::string_view title;
  std::string_view label;  ///< heads it in the text report; empty for a stall, which is STUCK or STALLED
  Scope scope = stall;
  Blame blame = running;
  /// False where the culprit is only what happened to run most, so that another one makes no other fault.
  bool known_by_culprit = true;
  bool fails_check = true;  ///< when `check` is not told what to fail on
};

// A row is a kind's released name, then its KindTraits. Each needs a word_<name>: see wording/wording.hpp.
// Help and metrics list the kinds in this order, so a new one goes last.
// clang-format off
#define LOOPSCOPE_FINDING_KINDS(KIND)                                                                      \
  KIND(nexttick_starvation,  .title = "nextTick starvation", .blame = KindTraits::jobs)                    \
  KIND(microtask_starvation, .title = "microtask starvation", .blame = KindTraits::jobs)                   \
  KIND(long_callback,        .title = "long callback")                                                     \
  KIND(pool_saturation,      .title = "thread pool saturation", .label = "BACKLOG",                        \
                             .scope = KindTraits::pool)                                                    \
  KIND(blocking_call,        .title = "blocking call", .blame = KindTraits::asleep)                        \
  KIND(callback_flood,       .title = "callback flood", .blame = KindTraits::jobs)                         \
  KIND(gc_pause,             .title = "garbage collection pause", .known_by_culprit = false)               \
  KIND(cpu_starved,          .title = "CPU starvation", .known_by_culprit = false, .fails_check = false)   \
  KIND(busy_spin,            .title = "busy spin", .label = "SPIN", .scope = KindTraits::iterations,       \
                             .blame = KindTraits::jobs)                                                    \
  KIND(loop_saturation,      .title = "loop saturation", .label = "SATURATED",                             \
                             .scope = KindTraits::period, .blame = KindTraits::all,                        \
                             .known_by_culprit = false, .fails_check = false)                              \
  KIND(gil_contention,       .title = "GIL contention", .blame = KindTraits::holder)                       \
  KIND(gil_convoy,           .title = "GIL convoy", .label = "SLOWED", .scope = KindTraits::iterations,    \
                             .blame = KindTraits::holder)
// clang-format on

#define KIND(name, ...) name,
enum class FindingKind : std::uint8_t { LOOPSCOPE_FINDING_KINDS(KIND) };
#undef KIND

#define KIND(name, ...) std::string_view(#name),
inline constexpr std::array finding_names{LOOPSCOPE_FINDING_KINDS(KIND)};
#undef KIND

#define KIND(name, ...) KindTraits{__VA_ARGS__},
inline constexpr std::array finding_traits{LOOPSCOPE_FINDING_KINDS(KIND)};
#undef KIND

constexpr std::string_view name_of(FindingKind kind) {
  return finding_names.at(static_cast<std::size_t>(kind));
}
constexpr const KindTraits& traits_of(FindingKind kind) {
  return finding_traits.at(static_cast<std::size_t>(kind));
}

constexpr std::string_view title_of(FindingKind kind) { return traits_of(kind).title; }
constexpr bool is_stall(FindingKind kind) { return traits_of(kind).scope == KindTraits::stall; }
constexpr bool is_many_jobs(FindingKind kind) { return traits_of(kind).blame == KindTraits::jobs; }

}  // namespace loopscope::trace
