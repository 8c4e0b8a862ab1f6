#include "probes/runtimes/node/loop.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>

#include "probes/runtimes/languages.h"
#include "probes/runtimes/libuv/keepers.hpp"
#include "probes/runtimes/node/http/open_requests.hpp"
#include "probes/runtimes/node/ticks.hpp"
#include "probes/runtimes/node/timers.hpp"
#include "probes/runtimes/node/worker_name.hpp"
#include "probes/runtimes/sourcemap/loader.hpp"
#include "trace/error.hpp"
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::probes::node {
namespace {

/// For Node to set up its Environment.
constexpr std::chrono::seconds patience(2);

std::optional<SourceMap> load_or_note(NativeRuntime& runtime, const std::string& file, MapComment comment) {
  try {
    return load_source_map(runtime.process(), file, std::move(comment));
  } catch (const std::exception& error) {
    // Packages often name maps that they do not ship.
    if (file.find("/node_modules/") != std::string::npos) return std::nullopt;
    runtime.note_once(
        fmt::format("Lines in {} are those of the generated code, since its source map cannot be used ({}).",
                    file, error.what()));
    return std::nullopt;
  }
}

v8::MapLoader map_loader(NativeRuntime& runtime) {
  return [&runtime](const std::string& file, MapComment comment) {
    // Shared, because std::async takes its arguments a second time if it gets no thread.
    const auto shared = std::make_shared<MapComment>(std::move(comment));
    return std::async([&runtime, file, shared] { return load_or_note(runtime, file, std::move(*shared)); })
        .share();
  };
}

std::optional<v8::Frames> frames_of(NativeRuntime& runtime, const Build* build) {
  if (build == nullptr || !build->code_layout) return std::nullopt;
  return std::make_optional<v8::Frames>(runtime.memory(), build->layout, *build->code_layout,
                                        map_loader(runtime));
}

std::uint64_t as_id(double value) {
  constexpr double max_async_id = 0x1p53;
  return value >= 0 && value <= max_async_id ? static_cast<std::uint64_t>(value) : 0;
}

}  // namespace

void note_unreadable(NativeRuntime& runtime, std::string_view reason) {
  runtime.note_once(
      fmt::format("Node's own queues and its JavaScript stacks cannot be read, because {}. Phases, the pool "
                  "and native frames "
                  "are traced, but starvation by ticks or promises will show as one long callback.",
                  reason));
}

Loop::Loop(const libuv::Library& library, const Build* build, pid_t tid, Address loop,
           bool& has_foreign_prepare)
    : libuv::Loop(library, tid, loop),
      build_(build),
      has_foreign_prepare_(has_foreign_prepare),
      frames_(frames_of(library.runtime(), build)),
      stacks_(library.runtime().native_frames(), frames_ ? &*frames_ : nullptr) {
  if (build != nullptr) routes_.emplace(library.memory(), build->layout);
}

std::optional<LoopReading> Loop::read() {
  auto reading = libuv::Loop::read();
  is_waiting_ = reading && reading->counters && reading->counters->waiting_since;
  if (environment_ && !node_is_open(&library().memory(), environment_->addresses.open_handle)) {
    environment_.reset();
    build_ = nullptr;
  }
  if (reading && !environment_ && build_ != nullptr && searches_.is_due(Clock::now()))
    search_for_environment();
  if (environment_ && !has_counters() && searches_.is_due(Clock::now()))
    find_counters(CachedMemory(library().memory()), build_->layout, *environment_);
  const bool has_everything = environment_ && has_counters();
  if (reading && !has_everything && build_ != nullptr)
    reading->is_incomplete = searches_.age(Clock::now()) < 2 * patience;
  if (reading && build_ != nullptr && !reading->is_incomplete && has_foreign_prepare_handle())
    has_foreign_prepare_ = true;
  // Once the loop has run out, the exit handlers stand between the process and its end.
  if (reading && environment_) reading->has_work = true;
  if (reading && environment_ && tid() != library().process().pid())
    reading->is_parked = is_in_atomics_wait();
  return reading;
}

std::string Loop::thread_name() {
  return build_ != nullptr ? worker_name(library().memory(), *build_, address()) : "";
}

bool Loop::has_counters() const {
  // Node 12 counts its timers where native code cannot see.
  return environment_->immediate_count && (environment_->timer_count || build_->layout.is_version_7());
}

/// While the phase runs, the handles that are still to come are off the list, but a slow one is back on it.
bool Loop::has_foreign_prepare_handle() const {
  const Address list = address() + library().internals().in_loop(LOOP_PREPARE_HANDLES);
  // Node's own lies in the Environment, beside the check handle.
  const auto is_foreign = [&](Address node) {
    return node != list && (!environment_ || node.value - environment_->addresses.open_handle > page_size);
  };
  return is_foreign(field<Address>(LOOP_PREPARE_HANDLES)) ||
         is_foreign(field<Address>(LOOP_PREPARE_HANDLES + word_size));
}

bool Loop::is_in_atomics_wait() const {
  if (build_->layout.is_version_7()) {
    // It has no such state, so the stack has to tell.
    const auto sleep = library().process().sleep_of(tid());
    return sleep && sleep->syscall == SYS_futex &&
           read_stack_base(library().process(), tid())
               .find_return_into(build_->atomics_wait, build_->atomics_wait_size);
  }
  // In V8's StateTag. WebAssembly's atomic wait sets it too.
  constexpr std::uint16_t atomics_wait = 7;
  const Address state{environment_->addresses.state};
  return state && library().memory().get<std::uint16_t>(state) == atomics_wait;
}

Address Loop::timer_handle() const {
  // In the Environment, the one timer handle for all of them comes just before the check handle.
  constexpr std::uint64_t timer_handle_size = 152;
  return {environment_->addresses.open_handle - timer_handle_size};
}

bool Loop::has_due_work() {
  const Instant now = Clock::now();
  if (!environment_ || !due_work_checks_.is_due(now)) return has_due_work_;
  const DutyCycle::Run check(due_work_checks_, now);
  const Memory& memory = library().memory();
  const auto referenced_immediates =
      memory.get<std::uint32_t>(environment_->immediate_count + sizeof(std::uint32_t));
  // While timers run, the handle is stopped, but it keeps the time at which it was due.
  const auto first_due = libuv::time_until_deadline(library().process(), timer_handle());
  return has_due_work_ =
             referenced_immediates > 0U || has_due_io() ||
             (first_due && memory.get<std::uint32_t>(environment_->timer_count) != 0U &&
              has_overdue_timer(memory, build_->layout, environment_->timer_callback, *first_due));
}

/// That of the outermost entry into JavaScript.
Address Loop::inner_frame() const {
  const int field = environment_ ? build_->layout.isolate_script_entry_frame : 0;
  return field != 0 ? library().memory().pointer(environment_->isolate + field) : Address{};
}

/// Native code that calls JavaScript time after time, as for each message of a port, keeps its place in the
/// frames between libuv's and the entry into JavaScript. Those stand still during any one call.
std::uint64_t Loop::native_dispatch_hash() {
  const Memory& memory = library().memory();
  const Address entry = inner_frame();
  const Address high = dispatch_frames(place().phase).first;
  constexpr std::uint64_t max_size = 32 * 1024;
  if (!entry || entry > high || high - entry > max_size) return dispatch_hash_;
  // The entry's own frame holds its callers' registers.
  constexpr std::uint64_t entry_frame_words = 7;
  const Address low = entry - entry_frame_words * word_size;
  std::string frames(high - low, '\0');
  if (memory.read(low, frames.data(), frames.size())) dispatch_hash_ = std::hash<std::string>{}(frames);
  return dispatch_hash_;
}

void Loop::search_for_environment() {
  const Memory& memory = library().memory();
  // The Environment's check handle, which runs the immediates, is among the first that the loop gets.
  constexpr std::size_t early_handles = 64;
  for (const Address handle : handles(early_handles)) {
    if (memory.get<int>(handle + HANDLE_TYPE) != HANDLE_TYPE_CHECK) continue;
    environment_ = find_environment(memory, *build_, handle);
    // A new isolate maps the builtins again. Until that is known, the interpreter looks like compiled code.
    if (environment_) return library().modules().expect_new_code();
  }
  if (!library().process().is_live() || searches_.age(Clock::now()) > patience)
    note_unreadable(library().runtime(), "its objects are not laid out as its constants say");
}

tick_queue_reading Loop::read_ticks() const {
  tick_queue_reading reading{};
  read_tick_queue(&library().memory(), &environment_->addresses.ticks, 1, &reading);
  return reading;
}

bool Loop::is_in_microtask() const {
  return library().memory().get<std::uint8_t>(environment_->microtask_queue +
                                              build_->layout.microtasks.is_running) == 1;
}

QueueDepths Loop::depths() {
  QueueDepths depths = libuv::Loop::depths();
  depths[QUEUE_TIMERS].reset();
  if (!environment_) return depths;
  const Memory& memory = library().memory();
  depths[QUEUE_TIMERS] = memory.get<std::uint32_t>(environment_->timer_count);
  depths[QUEUE_IMMEDIATE] = memory.get<std::uint32_t>(environment_->immediate_count);
  // Both are drained after each callback, and the way to the ticks takes many reads.
  if (is_waiting_) {
    depths[QUEUE_MICROTASK] = depths[QUEUE_NEXT_TICK] = 0;
    return depths;
  }
  depths[QUEUE_MICROTASK] = memory.get<std::uint32_t>(environment_->microtask_count);
  if (const tick_queue_reading ticks = read_ticks(); ticks.has_depth) depths[QUEUE_NEXT_TICK] = ticks.depth;
  return depths;
}

std::string Loop::what_keeps_it_awake() {
  const std::string handle = libuv::Loop::what_keeps_it_awake();
  // Node starts this idle handle for as long as an immediate is waiting.
  return handle.find("ToggleImmediateRef") != std::string::npos ? "a pending setImmediate" : handle;
}

std::optional<std::uint64_t> Loop::microtasks_run() {
  if (!environment_) return std::nullopt;
  return library().memory().get<std::uint64_t>(environment_->microtask_queue +
                                               build_->layout.microtasks.finished_count);
}

void Loop::read_progress(trace::StallSample& sample, bool is_new_stall) {
  libuv::Loop::read_progress(sample, is_new_stall);
  if (is_new_stall) callbacks_.reset();
  if (!environment_) return;
  const Memory& memory = library().memory();
  const tick_queue_reading ticks = read_ticks();
  if (ticks.has_position) sample.tick_mark = ticks.position;
  sample.microtasks_run = microtasks_run();
  sample.in_microtask = is_in_microtask();

  const auto ids = memory.get<AsyncIds>(environment_->async_ids);
  // Every tick takes an async id, as do timers and requests.
  if (ids) sample.ticks_queued = as_id(ids->newest);
  const QueueDepths waiting = depths();
  CallbackProgress::Reading reading{waiting[QUEUE_IMMEDIATE].value_or(0) + waiting[QUEUE_TIMERS].value_or(0) +
                                        waiting[QUEUE_ACTIVE_REQUESTS].value_or(0),
                                    sample.ticks_queued.value_or(0)};
  // A callback queues a few ticks. Behind many more, an old id is more likely one of theirs.
  constexpr unsigned few_ticks = 8;
  if (ids && !sample.in_microtask && ticks.has_depth && ticks.depth <= few_ticks)
    reading.running_id = as_id(ids->running);
  if (!callbacks_) callbacks_.emplace(reading);
  sample.callback_mark =
      sample.callback_mark.value_or(0) + callbacks_->count(reading) + native_dispatch_hash();
  collector_.read(library().process(), *build_, environment_->isolate, sample);
}

Snapshot Loop::snapshot(const cpu_registers& registers) {
  Snapshot taken = libuv::Loop::snapshot(registers);
  // With time to spare, the tick queue is read under native code too, unless that is the collector.
  if (environment_ && !taken.head.has_tick_depth && taken.head.state != STATE_COLLECTING)
    node_read_tick_depth(&library().memory(), &environment_->addresses, &taken.head);
  return taken;
}

StackReading Loop::read_stack(const Snapshot& taken) {
  StackReading reading = stacks_.read(taken);
  if (taken.request && routes_) reading.request = routes_->request_of(*taken.request);
  if (frames_ && frames_->take_missing_table()) {
    runtime().note_once(
        "This Node keeps no positions for code from V8's Maglev compiler. Such a frame shows the line on "
        "which its "
        "function starts, and hides the calls inlined into it. For exact frames, update Node or run it with "
        "--no-maglev.");
  }
  return reading;
}

std::optional<NextTimer> Loop::next_timer() {
  if (!environment_) return std::nullopt;
  return read_next_timer(library().memory(), build_->layout, environment_->timer_callback);
}

Address Loop::newest_job_callback() {
  if (!environment_ || !build_->jobs) return {};
  const CachedMemory memory(library().memory());
  const v8::Heap heap(memory, build_->layout);
  const v8::Value callback = newest_job_callback_in(heap, *build_->jobs, environment_->address);
  return {v8::shared_info_of(heap, callback).bits};
}

Address Loop::next_tick(const Snapshot& taken, const trace::Stack& stack) {
  // That function goes on to the microtasks and the rejections, with its last tick still in its frame.
  if (!environment_ || std::ranges::count(stack, "processTicksAndRejections", &trace::Frame::function) == 0 ||
      is_in_microtask() || std::ranges::any_of(stack, trace::handles_rejections))
    return {};
  const CachedMemory memory(library().memory());
  const v8::Heap heap(memory, build_->layout);
  return {callback_of_next_tick(heap, environment_->addresses.ticks, taken).bits};
}

std::vector<trace::Keeper> Loop::timers() {
  std::vector<trace::Keeper> found;
  std::uint64_t expected = 0;
  // The lists change, and the collector moves them, while they are read.
  for (int attempt = 0; attempt < 3; ++attempt) {
    expected = depths()[QUEUE_TIMERS].value_or(max_timers);
    found = read_timers(library().memory(), build_->layout, frames_ ? &frames_->functions() : nullptr,
                        environment_->timer_callback,
                        libuv::time_until_due(library().process(), timer_handle()), expected);
    expected = depths()[QUEUE_TIMERS].value_or(0);
    if (found.size() + found.size() / 100 >= std::min<std::uint64_t>(expected, max_timers)) break;
  }
  if (found.size() < expected)
    found.push_back({"timer", "running now, or not read", expected - found.size()});
  return found;
}

std::optional<std::vector<trace::Keeper>> Loop::keepers() {
  std::vector<trace::Keeper> keepers = libuv::Loop::keepers().value_or(std::vector<trace::Keeper>{});
  if (!environment_) return keepers;
  const auto calls = [](const trace::Keeper& keeper, std::string_view name) {
    return keeper.callback && keeper.callback->function.find(name) != std::string::npos;
  };
  // Two handles stand for all of the timers and all of the immediates.
  std::erase_if(keepers, [&](const trace::Keeper& keeper) {
    return calls(keeper, "Environment::RunTimers") || calls(keeper, "ToggleImmediateRef");
  });
  for (trace::Keeper& keeper : keepers) {
    if (calls(keeper, "MessagePort")) keeper = {keeper.kind, "a MessagePort with a listener"};
    if (calls(keeper, "Environment::InitializeLibuv")) keeper = {keeper.kind, "a Worker that is running"};
  }
  if (const auto immediates = depths()[QUEUE_IMMEDIATE]; immediates > 0U)
    keepers.push_back({"immediate", "", *immediates});
  std::ranges::move(timers(), std::back_inserter(keepers));
  return keepers;
}

std::optional<std::vector<trace::OpenRequest>> Loop::open_requests() {
  if (!environment_ || !names_requests_ || !routes_ || !build_->jobs || !build_->binary.object_layout)
    return std::nullopt;
  return read_open_requests(library().process(), *build_, *environment_, *routes_, handles(max_handles));
}

loop_addresses Loop::addresses() {
  loop_addresses addresses = libuv::Loop::addresses();
  if (!environment_) return addresses;
  addresses.queue_lengths[QUEUE_TIMERS] = environment_->timer_count.value;
  addresses.queue_lengths[QUEUE_IMMEDIATE] = environment_->immediate_count.value;
  addresses.queue_lengths[QUEUE_MICROTASK] = environment_->microtask_count.value;
  addresses.language = LANGUAGE_node;
  addresses.links_frames = frames_ ? 1 : 0;
  addresses.names_requests = names_requests_ ? 1 : 0;
  static_assert(sizeof(node_addresses) <= sizeof addresses.language_data);
  std::memcpy(addresses.language_data, &environment_->addresses, sizeof(node_addresses));
  return addresses;
}

}  // namespace loopscope::probes::node
