// What the analysis and the exporters know of each runtime: its words, and the frames that it recognises.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "trace/event.hpp"

namespace loopscope::trace {

struct Finding;

/// The defaults suit a loop of which nothing is known. Each word is given with the sentence that it goes
/// into.
struct Vocabulary {
  std::string_view name;          ///< as in ProcessFound
  std::string_view display_name;  ///< in messages that say what can be traced; empty to be left out of them

  std::string_view subject = "The runtime";                         ///< "_ spent 20% of the time"
  std::string_view language = "interpreted code";                   ///< "92% _, 8% garbage collection"
  std::string_view tick_queue = "tick";                             ///< "The _ queue kept refilling"
  std::string_view off_loop = "another thread";                     ///< "Move the work to _"
  std::string_view slices = "that let the loop turn between them";  ///< "split it into slices _"
  std::string_view next_iteration = "a timer";                      ///< "Schedule the next step with _"
  std::string_view yield_point = "a timer or an immediate";         ///< "Await _ in the chain"
  std::string_view startup_ends = "the loop runs";                  ///< "Nothing is served until _."
  std::string_view smaller_heap = "and keep less data alive";  ///< "Look for a leak with a heap snapshot, _."
  std::string_view pool_size = "thread pool";                  ///< "Start the process with a larger _"
  std::string_view fewer_lookups = "Cache the results of lookups";  ///< "_, or start the process with"

  // A frame or a job does not say which runtime it is from, and one runtime may be built on another. So the
  // functions below this struct put their questions to every runtime. Each of these may be null.
  bool (*runs_a_loop)(const Frame&) = nullptr;
  bool (*handles_rejections)(const Frame&) = nullptr;
  bool (*is_builtin_module)(std::string_view file) = nullptr;
  bool (*is_cpu_bound_job)(std::string_view kind) = nullptr;
  std::string_view (*package_at)(std::string_view file) = nullptr;
  std::string (*advice_from_stacks)(const Finding&) = nullptr;
};

/// The best known first.
std::span<const Vocabulary* const> vocabularies();
/// The defaults, for a runtime that has no vocabulary.
const Vocabulary& vocabulary_of(std::string_view runtime);

/// Whether the frame is the native function from which a loop calls its callbacks.
bool runs_a_loop(const Frame& frame);
/// Whether the frame is the runtime going through the promises that were rejected.
bool handles_rejections(const Frame& frame);
/// Whether `file` names one of a runtime's own modules, and so is no path.
bool is_builtin_module(std::string_view file);
/// Whether pool jobs of this kind compute, rather than wait for I/O.
bool is_cpu_bound_job(std::string_view kind);
/// The package that a dependency's source file belongs to. Empty if its path does not tell.
std::string_view package_at(std::string_view file);
/// Advice for a finding whose stacks show a known API. Empty if they show none.
std::string advice_from_stacks(const Finding& finding);

}  // namespace loopscope::trace
