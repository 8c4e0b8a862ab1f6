#include "probes/runtimes/node/environment.hpp"

#include <algorithm>

#include "probes/arch/code.hpp"
#include "trace/error.hpp"

namespace loopscope::probes::node {
namespace {

using v8::Heap;
using v8::Value;

/// How much of an Environment or a Realm is searched.
constexpr std::size_t object_words = 512;

/// The accessor loads the pointer just before it loads a double through it.
std::optional<int> async_ids_offset(const ElfFile& elf) {
  std::map<cpu_register, int> loaded_from;
  for (const Instruction& each :
       elf.code(elf.symbol("_ZN4node29AsyncHooksGetExecutionAsyncIdEPN2v87IsolateE"))) {
    if (!each.memory || !each.memory->base) continue;
    if (each.kind == Instruction::Kind::load && each.destination) {
      loaded_from[*each.destination] = static_cast<int>(each.memory->offset);
    } else if (each.kind == Instruction::Kind::load_double && loaded_from.contains(*each.memory->base)) {
      return loaded_from[*each.memory->base];
    }
  }
  return std::nullopt;
}

struct Realm {
  Address environment;
  Address isolate;
  Address tick_callback;
  Address timer_callback;
};

/// A Realm holds handles to Node's own JavaScript functions, which are told by their names.
bool find_callbacks(const Heap& heap, std::span<const Address> words, Realm& realm) {
  for (const Address handle : words) {
    const Value function = may_be_pointer(handle) ? heap.value_at(handle) : Value{};
    if (!heap.is_function(function)) continue;
    const Value name = heap.declared_name(heap.field(function, heap.layout().function_shared));
    if (heap.equals(name, "processTicksAndRejections")) realm.tick_callback = handle;
    if (heap.equals(name, "processTimers")) realm.timer_callback = handle;
    if (realm.tick_callback && realm.timer_callback) return true;
  }
  return false;
}

Value native_context_of(const Heap& heap, const Realm& realm) {
  return heap.native_context_of(
      heap.field(heap.value_at(realm.tick_callback), heap.layout().function_context));
}

Address environment_in(const Heap& heap, const Build& build, Value native_context) {
  return {
      heap.element(heap.field(native_context, heap.layout().context_embedder_data), build.environment_slot)
          .bits};
}

/// The Environment points to its Realm, which holds a pointer back, and beside that the Isolate that both
/// share. The Isolate's own pointer to its context would be a shorter way, but running JavaScript clears it.
std::optional<Realm> find_realm(const Heap& heap, Address handle) {
  constexpr std::size_t words_before_handle = 64;
  const Memory& memory = heap.memory();
  const auto header = memory.words(handle - words_before_handle * word_size, words_before_handle);
  const auto is_environment = [&](Address word) { return word < handle && handle - word < page_size; };
  const auto may_be_isolate = [&](Address word) {
    return may_be_pointer(word) && !is_environment(word) && std::ranges::count(header, word) != 0;
  };
  for (const Address candidate : memory.words(handle, object_words)) {
    if (!may_be_pointer(candidate)) continue;
    const auto words = memory.words(candidate, object_words);
    const auto pair = std::ranges::adjacent_find(words, [&](Address first, Address second) {
      return is_environment(first) && may_be_isolate(second);
    });
    if (pair == words.end()) continue;
    if (Realm realm{pair[0], pair[1]}; find_callbacks(heap, words, realm)) return realm;
  }
  return std::nullopt;
}

/// Node 12 has no Realm, and the Environment holds the handles itself. Before its libuv handles come the
/// Isolate and Node's data for it, which starts with the Isolate too.
std::optional<Realm> find_own_callbacks(const Heap& heap, const Build& build, Address handle) {
  const Memory& memory = heap.memory();
  Realm realm;
  if (!find_callbacks(heap, memory.words(handle, object_words), realm)) return std::nullopt;
  realm.environment = environment_in(heap, build, native_context_of(heap, realm));
  if (handle - realm.environment >= page_size) return std::nullopt;
  const auto header = memory.words(realm.environment, (handle - realm.environment) / word_size);
  const auto pair = std::ranges::adjacent_find(header, [&](Address isolate, Address data) {
    return may_be_pointer(isolate) && std::ranges::count(memory.words(data, object_words), isolate) != 0 &&
           may_be_pointer(memory.pointer(isolate + heap.layout().isolate_microtask_queue));
  });
  if (pair == header.end()) return std::nullopt;
  realm.isolate = *pair;
  return realm;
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
  return heap.typed_array_data(heap.variable(context, name));
}

}  // namespace

Binary::Binary(const ElfFile& elf) : layout(elf), heap_size(elf), async_ids(async_ids_offset(elf)) {
  try {
    code_layout.emplace(elf, layout);
  } catch (const Error& error) {
    code_layout_problem = error.what();
  }
  try {
    object_layout.emplace(elf, layout);
  } catch (const Error& error) {
    object_layout_problem = error.what();
  }
}

Build::Build(const Module& module, const Memory& memory)
    : binary(module.elf->derived<Binary>()), jobs(JobListLayout::of(module, memory)) {
  for (const char* name : {"_ZN4node12_GLOBAL__N_1L20PlatformWorkerThreadEPv",
                           "_ZN4node12_GLOBAL__N_120PlatformWorkerThreadEPv"}) {
    if (const auto symbol = module.elf->symbol(name)) {
      platform_worker = module.locate(symbol->address);
      platform_worker_size = symbol->size;
    }
  }
  if (layout.is_version_7()) {
    for (const Symbol& symbol :
         module.elf->symbols_starting_with("_ZN2v88internal14FutexEmulation8WaitJs32")) {
      atomics_wait = module.locate(symbol.address);
      atomics_wait_size = symbol.size;
    }
  }
  // An object points past the table's offset and its type information.
  if (const Address table = module.locate("_ZTVN4node6worker6WorkerE")) worker_vtable = table + 2 * word_size;
  // Node fills this constant in as it starts, so the file does not hold it.
  const auto slot = memory.get<int>(module.locate("nodedbg_const_ContextEmbedderIndex__kEnvironment__int"));
  if (!slot || *slot <= 0) throw Error("this Node does not reveal where its Environment is");
  environment_slot = *slot;
}

void find_counters(const Memory& memory, const v8::Layout& layout, Environment& environment) {
  const Heap heap(memory, layout);
  if (!environment.immediate_count)
    environment.immediate_count = find_counter(heap, environment.timer_callback, "immediateInfo");
  if (!environment.timer_count)
    environment.timer_count = find_counter(heap, environment.timer_callback, "timeoutInfo");
}

std::optional<Environment> find_environment(const Memory& memory, const Build& build, Address handle) {
  const CachedMemory cached(memory);
  const v8::Layout& layout = build.layout;
  const Heap heap(cached, layout);
  const auto realm =
      layout.is_version_7() ? find_own_callbacks(heap, build, handle) : find_realm(heap, handle);
  const auto ticks = realm ? find_tick_queue(heap, realm->tick_callback) : std::nullopt;
  if (!ticks) return std::nullopt;

  const Value context = native_context_of(heap, *realm);
  if (environment_in(heap, build, context) != realm->environment) return std::nullopt;
  Environment found{
      .address = realm->environment,
      .isolate = realm->isolate,
      .microtask_queue = layout.is_version_7()
                             ? cached.pointer(realm->isolate + layout.isolate_microtask_queue)
                             : Address{heap.field(context, layout.context_microtask_queue).bits}};
  found.timer_callback = realm->timer_callback;
  if (!may_be_pointer(found.microtask_queue)) return std::nullopt;
  if (build.binary.async_ids) found.async_ids = cached.pointer(realm->environment + *build.binary.async_ids);
  find_counters(cached, layout, found);
  found.microtask_count = found.microtask_queue + layout.microtasks.size;
  found.addresses = {.open_handle = handle.value, .ticks = *ticks};
  if (build.code_layout) found.addresses.functions = build.code_layout->route;
  if (const auto& objects = build.binary.object_layout) {
    found.addresses.heap = objects->route;
    if (objects->isolate_microtask != 0)
      found.addresses.microtask = (found.isolate + objects->isolate_microtask).value;
  }
  if (layout.isolate_native_entry_frame != 0) {
    found.addresses.native_entry_frame = (found.isolate + layout.isolate_native_entry_frame).value;
  }
  if (layout.isolate_state != 0) found.addresses.state = (found.isolate + layout.isolate_state).value;
  return found;
}

}  // namespace loopscope::probes::node
