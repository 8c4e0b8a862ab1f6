#include "probes/node/environment.hpp"

#include <algorithm>

#include "probes/arch/code.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::node {
namespace {

using v8::Heap;
using v8::Value;

/// How much of an Environment or a Realm is searched.
constexpr std::size_t object_words = 512;
/// The context's slot for its Realm, after the one for its Environment. Node has no constant for it.
constexpr int realm_slot_after_environment = 6;

/// The accessor loads the pointer just before it loads a double through it.
std::optional<int> async_ids_offset(const ElfFile& elf) {
  std::map<cpu_register, int> loaded_from;
  for (const Instruction& each :
       Code(elf, elf.symbol("_ZN4node29AsyncHooksGetExecutionAsyncIdEPN2v87IsolateE"))) {
    if (!each.memory || !each.memory->base) continue;
    if (each.kind == Instruction::Kind::load && each.destination) {
      loaded_from[*each.destination] = static_cast<int>(each.memory->offset);
    } else if (each.kind == Instruction::Kind::load_double && loaded_from.contains(*each.memory->base)) {
      return loaded_from[*each.memory->base];
    }
  }
  return std::nullopt;
}

struct Roots {
  Address isolate;
  Address environment;
  Address realm;  ///< null while the thread runs in a vm context
};

/// The Environment points to its Isolate, whose context points back. No other word near the handle does so.
std::optional<Roots> find_roots(const Heap& heap, const Build& build, Address handle) {
  constexpr std::size_t words_before_handle = 128;
  const Memory& memory = heap.memory();
  for (std::size_t back = 1; back <= words_before_handle; ++back) {
    const Address isolate = memory.pointer(handle - back * word_size);
    if (!may_be_pointer(isolate)) continue;
    const Value context = heap.native_context_of(heap.value_at(isolate + build.layout.isolate_context));
    const Value slots = heap.field(context, build.layout.context_embedder_data);
    const Address environment{heap.element(slots, build.environment_slot).bits};
    if (handle - environment >= object_words * word_size) continue;
    return Roots{isolate,
                 environment,
                 {heap.element(slots, build.environment_slot + realm_slot_after_environment).bits}};
  }
  return std::nullopt;
}

struct Callbacks {
  Address ticks;
  Address timers;
};

/// A Realm holds handles to Node's own JavaScript functions, which are told by their names.
std::optional<Callbacks> callbacks_in(const Heap& heap, Address realm, Address environment) {
  const std::vector<Address> words = heap.memory().words(realm, object_words);
  if (std::ranges::find(words, environment) == words.end()) return std::nullopt;
  Callbacks found;
  for (const Address handle : words) {
    const Value function = may_be_pointer(handle) ? heap.value_at(handle) : Value{};
    if (!heap.is_function(function)) continue;
    const Value name = heap.declared_name(heap.field(function, heap.layout().function_shared));
    if (heap.equals(name, "processTicksAndRejections")) found.ticks = handle;
    if (heap.equals(name, "processTimers")) found.timers = handle;
    if (found.ticks && found.timers) return found;
  }
  return std::nullopt;
}

std::optional<Callbacks> find_callbacks(const Heap& heap, const Roots& roots) {
  if (const auto found = callbacks_in(heap, roots.realm, roots.environment)) return found;
  if (roots.realm) return std::nullopt;
  for (const Address candidate : heap.memory().words(roots.environment, object_words)) {
    if (!may_be_pointer(candidate)) continue;
    if (const auto found = callbacks_in(heap, candidate, roots.environment)) return found;
  }
  return std::nullopt;
}

std::optional<tick_queue_route> find_tick_queue(const Heap& heap, Address handle) {
  const int function_context = heap.layout().function_context;
  const Value context = heap.field(heap.value_at(handle), function_context);
  const auto variable = heap.find_variable(context, "queue");
  if (!variable || variable->context != context) return std::nullopt;
  const Value queue = heap.field(context, variable->offset);
  const auto tail = heap.find_property(queue, "tail");
  const auto head = heap.find_property(queue, "head");
  if (!tail || !head) return std::nullopt;
  const Value buffer = heap.field(queue, *tail);
  const auto bottom = heap.find_property(buffer, "bottom");
  const auto top = heap.find_property(buffer, "top");
  const auto next = heap.find_property(buffer, "next");
  if (!bottom || !top || !next) return std::nullopt;
  const auto tagged = [](int offset) { return static_cast<__u32>(offset - Value::tag); };
  return tick_queue_route{handle.value,
                          tagged(function_context),
                          tagged(variable->offset),
                          tagged(*tail),
                          tagged(*head),
                          tagged(*bottom),
                          tagged(*top),
                          tagged(*next)};
}

/// The first element of a typed array that Node's timers share with its native code.
Address find_counter(const Heap& heap, Address timers_handle, std::string_view name) {
  const Value context = heap.field(heap.value_at(timers_handle), heap.layout().function_context);
  const auto variable = heap.find_variable(context, name);
  return variable ? heap.typed_array_data(heap.field(variable->context, variable->offset)) : Address{};
}

}  // namespace

Build::Build(const Module& module, const Memory& memory)
    : layout(*module.elf), async_ids(async_ids_offset(*module.elf)) {
  // Node fills this constant in as it starts, so the file does not hold it.
  const auto slot = memory.get<int>(module.locate("nodedbg_const_ContextEmbedderIndex__kEnvironment__int"));
  if (!slot || *slot <= 0) throw Error("this Node does not reveal where its Environment is");
  environment_slot = *slot;
}

std::optional<Environment> find_environment(const Memory& memory, const Build& build, Address handle) {
  const CachedMemory cached(memory);
  const v8::Layout& layout = build.layout;
  const Heap heap(cached, layout);
  const auto roots = find_roots(heap, build, handle);
  const auto callbacks = roots ? find_callbacks(heap, *roots) : std::nullopt;
  const auto ticks = callbacks ? find_tick_queue(heap, callbacks->ticks) : std::nullopt;
  if (!ticks) return std::nullopt;

  const Value context =
      heap.native_context_of(heap.field(heap.value_at(callbacks->ticks), layout.function_context));
  Environment found{.isolate = roots->isolate,
                    .microtask_queue = {heap.field(context, layout.context_microtask_queue).bits}};
  if (!may_be_pointer(found.microtask_queue)) return std::nullopt;
  constexpr int counter_among_async_ids = 2;
  if (build.async_ids) {
    found.async_id_counter =
        cached.pointer(roots->environment + *build.async_ids) + counter_among_async_ids * sizeof(double);
  }
  found.addresses = {.immediate_count = find_counter(heap, callbacks->timers, "immediateInfo").value,
                     .timer_count = find_counter(heap, callbacks->timers, "timeoutInfo").value,
                     .microtask_count = (found.microtask_queue + layout.microtasks.size).value,
                     .ticks = *ticks};
  if (layout.isolate_native_entry_frame != 0) {
    found.addresses.native_entry_frame = (found.isolate + layout.isolate_native_entry_frame).value;
  }
  return found;
}

}  // namespace loopscope::probes::node
