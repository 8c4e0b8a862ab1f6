// What the analysis and the exporters know of each runtime: its words, and the frames that it recognises.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "trace/event.hpp"

namespace loopscope::trace {

/// A part of a runtime that often takes a loop's time, and has a remedy of its own.
struct KnownCost {
  std::string_view name;  ///< "The time goes to _."
  /// The frames that it is known by, between bars. Each is a part of a function's name, or after "=" all of
  /// it.
  /// "@" may follow, with a part of the file's name.
  std::string_view functions;
  std::string_view fix;

  enum class Reach : std::uint8_t {
    call,     ///< the fix changes the code that makes the call, so it is of no use for a package's
    process,  ///< it holds whoever makes the call
  } reach = Reach::call;
  /// Whether a fix by an asynchronous form of the call is the better one, where there is such a form.
  bool yields_to_asynchronous_form = true;
  bool counts_callbacks = false;  ///< whether the code that it calls back is part of the cost
};

/// The defaults suit a loop of which nothing is known. Each word is given with the sentence that it goes
/// into.
struct Vocabulary {
  std::string_view name;          ///< as in ProcessFound
  std::string_view display_name;  ///< in messages that say what can be traced; empty to be left out of them
  std::string_view built_on;      ///< the name of a runtime whose known costs it has too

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
  std::string_view larger_heap = "its limit";                       ///< "Raise _"
  /// "_, or move it to another thread", of a blocking call for which no asynchronous form is known.
  std::string_view unblock = "Replace the call with its asynchronous form";
  std::string_view waiting_thread;     ///< where such a call goes, if not to `off_loop`
  std::string_view timer = "a timer";  ///< "Use _ in place of the sleep."
  /// "_ in place of asking again and again. If you must poll, use _."
  std::string_view await_event = "Wait for an event or a promise", polling_timer = "a timer";
  std::string_view fewer_modules = "Load fewer modules, or each on first use";  ///< for a slow start

  // A frame or a job does not say which runtime it is from, and one runtime may be built on another. So the
  // functions below this struct put their questions to every runtime. Each of these may be null.
  bool (*runs_a_loop)(const Frame&) = nullptr;
  bool (*handles_rejections)(const Frame&) = nullptr;
  bool (*runs_ticks)(const Frame&) = nullptr;
  bool (*keeps_ticks)(const Frame&) = nullptr;
  bool (*delivers_messages)(const Frame&) = nullptr;
  bool (*loads_modules)(const Frame&) = nullptr;
  bool (*reports_full_heap)(const Frame&) = nullptr;
  std::string_view (*asynchronous_form)(const Frame&) = nullptr;
  std::string (*builtin_name)(const Frame&) = nullptr;
  bool (*runs_tests)(std::string_view file) = nullptr;
  bool (*is_builtin_module)(std::string_view file) = nullptr;
  bool (*is_cpu_bound_job)(std::string_view kind) = nullptr;
  std::string_view (*package_at)(std::string_view file) = nullptr;
  std::span<const KnownCost> known_costs;  ///< of two that take the same time, the earlier is meant
};

/// The best known first.
std::span<const Vocabulary* const> vocabularies();
/// The defaults, for a runtime that has no vocabulary.
const Vocabulary& vocabulary_of(std::string_view runtime);

/// Whether the frame is the native function from which a loop calls its callbacks.
bool runs_a_loop(const Frame& frame);
/// Whether the frame is the runtime going through the promises that were rejected.
bool handles_rejections(const Frame& frame);
/// Whether the frame is the runtime's function that calls each tick.
bool runs_ticks(const Frame& frame);
/// Whether it is bookkeeping that that function does for every tick, whoever has queued it.
bool keeps_ticks(const Frame& frame);
/// Likewise for each message from another thread.
bool delivers_messages(const Frame& frame);
/// Whether the frame belongs to a loader of modules.
bool loads_modules(const Frame& frame);
/// Whether the frame is the runtime giving up for want of heap.
bool reports_full_heap(const Frame& frame);
/// Such as "readFile" for the runtime's readFileSync. Empty for a function that has none.
std::string_view asynchronous_form(const Frame& frame);
/// For a native function that the language calls directly, such as "V8's JsonParse". Empty for any other.
std::string builtin_name(const Frame& frame);
/// Whether `file`, or a process's runner, is a runtime's own test runner.
bool runs_tests(std::string_view file);
/// Whether `file` names one of a runtime's own modules, and so is no path.
bool is_builtin_module(std::string_view file);
/// Whether pool jobs of this kind compute, rather than wait for I/O.
bool is_cpu_bound_job(std::string_view kind);
/// The package that a dependency's source file belongs to. Empty if its path does not tell.
std::string_view package_at(std::string_view file);

}  // namespace loopscope::trace
