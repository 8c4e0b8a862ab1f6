// Node.js and V8. What Node has from libuv is in libuv.cpp.
#include <fmt/core.h>

#include <algorithm>

#include "trace/analysis/wording/stack_queries.hpp"
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

bool is_node_module(std::string_view file) { return file.starts_with("node:"); }

std::string_view npm_package_at(std::string_view file) {
  constexpr std::string_view folder = "node_modules/";
  const std::size_t at = file.rfind(folder);
  if (at == std::string_view::npos) return {};
  const std::string_view within = file.substr(at + folder.size());
  const std::size_t after_scope = within.starts_with('@') ? within.find('/') + 1 : 0;
  return within.substr(0, within.find('/', after_scope));
}

/// Once the queues are empty, Node 18 goes through every promise that was rejected, in quadratic time.
bool processes_rejections(const Frame& frame) { return frame.function == "processPromiseRejections"; }

bool is_crypto_or_zlib(std::string_view kind) {
  return kind.starts_with("crypto") || kind.starts_with("zlib");
}

bool matches_text(const Frame& frame) {
  // Compiled expressions leave no frame of their own under the builtin that runs them.
  constexpr std::array builtins{"test", "exec", "match", "search"};
  return is_runtime_function(frame, {"RegExp", "Irregexp"}) ||
         (frame.file.empty() && std::ranges::count(builtins, frame.function) != 0);
}

bool handles_json(const Frame& frame) { return is_runtime_function(frame, {"JsonParse", "JsonStringif"}); }

bool drains_v8_tasks(const Frame& frame) { return is_runtime_function(frame, {"NodePlatform::DrainTasks"}); }

bool waits_on_atomics(const Frame& frame) { return is_runtime_function(frame, {"AtomicsWait"}); }

/// Such as "readFile", when the culprit has called readFileSync.
std::optional<std::string> asynchronous_form(const Finding& finding) {
  constexpr std::string_view suffix = "Sync";
  const auto callees = callees_of(finding);
  const auto found = std::find_if(callees.rbegin(), callees.rend(), [&](const Frame& frame) {
    return is_node_module(frame.file) && frame.function.ends_with(suffix);
  });
  if (found == callees.rend()) return std::nullopt;
  const std::string& name = found->function;
  const std::size_t start = name.rfind('.') + 1;
  return name.substr(start, name.size() - suffix.size() - start);
}

std::string node_long_callback_advice(const Finding& finding) {
  if (is_mostly_within(finding, matches_text)) {
    return "The time goes to a regular expression. Rewrite it so that it cannot backtrack (look for a repeat "
           "within a repeat), and limit the length of its input.";
  }
  if (is_mostly_within(finding, handles_json)) {
    return "The time goes to JSON. Limit the size of the document, stream it in parts, or handle it in a "
           "worker thread.";
  }
  if (const auto name = asynchronous_form(finding))
    return fmt::format("Replace {0}Sync with {0}, which does the work off the loop's thread.", *name);
  return "";
}

std::string node_blocking_call_advice(const Finding& finding) {
  if (const auto name = asynchronous_form(finding))
    return fmt::format("Replace {0}Sync with {0}, and go on in its callback or after an await.", *name);
  if (is_mostly_within(finding, waits_on_atomics))
    return "Replace Atomics.wait with Atomics.waitAsync, or wait for a message.";
  if (!finding.culprit && is_mostly_within(finding, drains_v8_tasks))
    return "The loop has run out of work, and Node waits for V8's background compiling and collecting, for "
           "all threads, before it goes on or exits. If it should serve meanwhile, keep a timer or a port "
           "open.";
  return "";
}

std::string node_advice(const Finding& finding) {
  if (finding.kind == FindingKind::long_callback) return node_long_callback_advice(finding);
  return finding.kind == FindingKind::blocking_call ? node_blocking_call_advice(finding) : "";
}

}  // namespace

const Vocabulary& node_vocabulary() {
  static constexpr Vocabulary words{
      .name = "node",
      .display_name = "Node.js",
      .subject = "Node",
      .language = "JavaScript",
      .tick_queue = "nextTick",
      .off_loop = "a worker thread",
      .slices = "with setImmediate between them",
      .next_iteration = "setImmediate in place of process.nextTick",
      .yield_point = "setImmediate or setTimeout from node:timers/promises",
      .startup_ends = "the entry script and its imports have run. Load heavy modules on first use",
      .smaller_heap = "keep bulk data in Buffers, and leave room under --max-old-space-size",
      .pool_size = "UV_THREADPOOL_SIZE",
      .fewer_lookups = "Cache lookups, keep connections alive or use dns.resolve, which needs no thread",
      .handles_rejections = processes_rejections,
      .is_builtin_module = is_node_module,
      .is_cpu_bound_job = is_crypto_or_zlib,
      .package_at = npm_package_at,
      .advice_from_stacks = node_advice,
  };
  return words;
}

}  // namespace loopscope::trace
