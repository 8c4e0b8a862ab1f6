// Node.js and V8. What Node has from libuv is in libuv.cpp.
#include <algorithm>
#include <array>

#include "trace/runtimes/node_costs.hpp"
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

bool processes_ticks(const Frame& frame) { return frame.function.ends_with("processTicksAndRejections"); }

bool is_tick_bookkeeping(const Frame& frame) {
  constexpr std::array files{"node:internal/async_hooks", "node:internal/fixed_queue",
                             "node:internal/async_context_frame", "node:internal/process/task_queues"};
  return std::ranges::count(files, frame.file) != 0;
}

bool is_port_callback(const Frame& frame) {
  return frame.function == "node::worker::MessagePort::OnMessage" || frame.function == "emitMessage";
}

/// A tool with a module system of its own, as a test runner may have, is known by the function that stands in
/// for require. Its other work shows in the top levels of the modules that it runs.
bool is_module_loader(const Frame& frame) {
  if (frame.owner == Frame::Owner::dependency)
    return frame.function.find("requireModule") != std::string::npos;
  return frame.file.starts_with("node:internal/modules/") || frame.function == "compileForInternalLoader" ||
         (frame.native && frame.function.starts_with("node::loader::ModuleWrap::"));
}

bool is_fatal_allocation(const Frame& frame) { return frame.function.ends_with("::FatalProcessOutOfMemory"); }

std::string_view without_sync(const Frame& frame) {
  constexpr std::string_view suffix = "Sync";
  std::string_view name = frame.function;
  if (!is_node_module(frame.file) || !name.ends_with(suffix)) return {};
  name.remove_prefix(name.rfind('.') + 1);
  name.remove_suffix(suffix.size());
  // Node has deprecated exists.
  return name == "exists" ? "access" : name;
}

std::string v8_builtin_name(const Frame& frame) {
  constexpr std::string_view prefix = "v8::internal::Builtin_";
  // That one only passes a call on to the embedder.
  if (!frame.function.starts_with(prefix) || frame.function.find("HandleApi") != std::string::npos) return {};
  return "V8's " + frame.function.substr(prefix.size());
}

bool is_node_test(std::string_view file) {
  return file == "node:test" || file.starts_with("node:internal/test_runner/");
}

}  // namespace

const Vocabulary& node_vocabulary() {
  static constexpr Vocabulary words{
      .name = "node",
      .display_name = "Node.js",
      .built_on = "libuv",
      .subject = "Node",
      .language = "JavaScript",
      .tick_queue = "nextTick",
      .off_loop = "a worker thread",
      .slices = "with setImmediate between them",
      .next_iteration = "setImmediate in place of process.nextTick",
      .yield_point = "setImmediate or setTimeout from node:timers/promises",
      .startup_ends = "the entry script and its imports have run",
      .smaller_heap = "keep bulk data in Buffers, and leave room under --max-old-space-size",
      .pool_size = "UV_THREADPOOL_SIZE",
      .fewer_lookups = "Cache lookups, keep connections alive or use dns.resolve, which needs no thread",
      .larger_heap = "--max-old-space-size",
      .unblock = "Nothing else runs while the call waits. Shorten what it waits for",
      .fewer_modules =
          "Load heavy modules on first use, bundle them, or keep their compiled code with NODE_COMPILE_CACHE",
      .handles_rejections = processes_rejections,
      .runs_ticks = processes_ticks,
      .keeps_ticks = is_tick_bookkeeping,
      .delivers_messages = is_port_callback,
      .loads_modules = is_module_loader,
      .reports_full_heap = is_fatal_allocation,
      .asynchronous_form = without_sync,
      .builtin_name = v8_builtin_name,
      .runs_tests = is_node_test,
      .is_builtin_module = is_node_module,
      .is_cpu_bound_job = is_crypto_or_zlib,
      .package_at = npm_package_at,
      .known_costs = node_costs,
  };
  return words;
}

}  // namespace loopscope::trace
