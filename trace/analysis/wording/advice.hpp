// Advice that the reader can follow: it goes by where the time is spent, asks for no change to a dependency,
// and sends no worker's work to a worker.
#pragma once

#include "trace/analysis/wording/wording.hpp"

namespace loopscope::trace {

inline constexpr std::string_view advice_on_gil =
    "Only one thread runs Python at a time, and the loop must get the GIL back after each of its syscalls. "
    "Move "
    "that thread's work to another process, as with a ProcessPoolExecutor, or to a library that releases the "
    "GIL.";

bool is_in_worker(const Finding& finding);
/// Whether the culprit is in a package, which is not the user's to change.
bool is_in_package(const Finding& finding);

/// For a finding whose time mostly goes to a known part of the runtime. Empty for any other.
std::string advice_on_runtime_cost(const Finding& finding, const Vocabulary& runtime);
/// Such as "The time goes to ajv, which validate calls."
std::string time_goes_to_package(const Finding& finding);
/// What the caller of a package that computes for too long can do.
std::string advice_on_package(const Finding& finding, const Vocabulary& runtime);
/// Such as ", or move it to a worker thread". Empty in a worker.
std::string or_move_it(const Finding& finding, const Vocabulary& runtime);
/// For a queue that keeps refilling. `own_fix` is for the user's own code.
std::string advice_on_chain(const Finding& finding, const Vocabulary& runtime, const std::string& own_fix);
/// For a stall that is the loading of modules.
Wording word_module_loading(const Finding& finding, const Vocabulary& runtime);

}  // namespace loopscope::trace
