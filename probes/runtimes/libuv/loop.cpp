#include "probes/runtimes/libuv/loop.hpp"

#include "probes/process/cycle_detector.hpp"
#include "probes/runtimes/libuv/keepers.hpp"
#include "probes/runtimes/stacks/interpreter.hpp"

namespace loopscope::probes::libuv {
namespace {

constexpr std::uint64_t max_list_length = 100'000;
constexpr std::uint64_t ns_per_ms = 1'000'000;

}  // namespace

Loop::Loop(const Library& library, pid_t tid, Address loop)
    : NativeLoop(library.runtime(), tid), library_(library), loop_(loop) {}

std::optional<LoopReading> Loop::read() {
  const std::size_t padding = library_.internals().loop_padding;
  if (!library_.memory().read(loop_, copy_.data(), LOOP_SIZE + padding)) return std::nullopt;
  std::memmove(&copy_[LOOP_POOL_WAKEUP], &copy_[LOOP_POOL_WAKEUP + padding], LOOP_SIZE - LOOP_POOL_WAKEUP);
  LoopReading reading{
      .epoll_fd = field<int>(LOOP_BACKEND_FD),
      .has_work = field<unsigned>(LOOP_ACTIVE_HANDLES) != 0 || field<unsigned>(LOOP_ACTIVE_REQUESTS) != 0,
      .last_ran = untrusted_instant(library_.process(), field<std::uint64_t>(LOOP_TIME_MS) * ns_per_ms)};
  const auto owner = field<Address>(LOOP_POOL_WAKEUP + HANDLE_LOOP);
  if (owner != loop_ || reading.epoll_fd < 0) return std::nullopt;
  if (library_.internals().has_counters()) read_metrics(reading);
  has_run_ = has_run_ || reading.iterations.value_or(0) > 0;
  return reading;
}

void Loop::read_metrics(LoopReading& reading) const {
  using Fields = std::array<std::uint64_t, FIELDS_WAITING_TOTAL / word_size + 1>;
  const auto fields = library_.memory().get<Fields>(field<Address>(LOOP_INTERNAL_FIELDS));
  if (!fields) return;
  const auto word = [&](libuv_private_layout offset) { return (*fields)[offset / word_size]; };
  reading.iterations = word(FIELDS_ITERATIONS);
  if ((word(FIELDS_FLAGS) & FIELDS_FLAG_IDLE_TIME) == 0) return;
  reading.counters = {.polls = word(FIELDS_ITERATIONS),
                      .ready = word(FIELDS_READY),
                      .waited = untrusted_time(word(FIELDS_WAITING_TOTAL))};
  if (word(FIELDS_WAITING_SINCE) != 0)
    reading.counters->waiting_since = untrusted_instant(library_.process(), word(FIELDS_WAITING_SINCE));
}

LoopPlace Loop::place() {
  const auto current_call = [&] {
    return run_frame_ ? run_frame_->current_call(run_frame_->return_slot() ? Address{} : inner_frame())
                      : std::nullopt;
  };
  auto call = current_call();
  if (!call) {
    const StackBase stack = read_stack_base(library_.process(), tid());
    if (stack.words.empty()) return {};
    run_frame_ = RunFrame::find(library_, stack);
    if (!run_frame_) return {has_run_ ? trace::Phase::outside : trace::Phase::startup};
    call = current_call();
  }
  has_run_ = true;
  return {library_.run().phase_returning_to(call.value_or(0)), run_frame_->stack_pointer()};
}

std::uint64_t Loop::length_of(ListLength& list, Address first, Address last, Address end,
                              std::uint64_t link) const {
  // The same handles come back to a list time and again, with others between them.
  constexpr std::uint64_t cheap_to_walk = 64;
  if (list.length > cheap_to_walk && first == list.first && last == list.last) return list.length;
  list = {first, last, 0};
  const CachedMemory memory(library_.memory());
  Address node = first;
  for (; node != end && list.length < max_list_length; ++list.length) {
    const auto next = memory.get<Address>(node + link);
    if (!next || *next == node) break;
    node = *next;
  }
  // The loop took the list while it was being walked.
  if (node != end) list.length = 0;
  return list.length;
}

QueueDepths Loop::depths() {
  QueueDepths depths;
  depths[QUEUE_TIMERS] = field<unsigned>(LOOP_TIMER_COUNT);
  depths[QUEUE_ACTIVE_REQUESTS] = field<unsigned>(LOOP_ACTIVE_REQUESTS);
  depths[QUEUE_PENDING] =
      length_of(pending_, field<Address>(LOOP_PENDING_QUEUE), field<Address>(LOOP_PENDING_QUEUE + word_size),
                loop_ + LOOP_PENDING_QUEUE, 0);
  depths[QUEUE_CLOSING] =
      length_of(closing_, field<Address>(LOOP_CLOSING_HANDLES), {}, {}, HANDLE_NEXT_CLOSING);
  return depths;
}

bool Loop::has_due_io() const {
  const auto is_empty = [&](int list) { return field<Address>(list) == loop_ + list; };
  if (!is_empty(LOOP_FINISHED_JOBS)) return true;
  Descriptors& descriptors = library_.process().descriptors();
  if (is_empty(LOOP_WATCHER_QUEUE) && !descriptors.is_readable(field<int>(LOOP_BACKEND_FD)).value_or(true))
    return false;
  // The set is also ready for a port's messages, which a parked worker takes without its loop.
  const auto [sockets, pipes] = streams_among(library_, handles(max_list_length));
  return std::ranges::any_of(pipes, [&](int fd) { return descriptors.is_readable(fd).value_or(false); }) ||
         (!sockets.empty() && descriptors.has_input(sockets));
}

std::pair<Address, Address> Loop::dispatch_frames(std::optional<trace::Phase> phase) const {
  return phase && run_frame_ ? run_frame_->dispatch_frames(*phase) : std::pair<Address, Address>{};
}

void Loop::read_progress(trace::StallSample& sample, bool /*is_new_stall*/) {
  const auto phase = place().phase;
  const auto [low, high] = dispatch_frames(phase);
  if (!low) return;
  constexpr std::uint64_t max_size = 64 * 1024;
  std::string frames(std::min(high - low, max_size), '\0');
  if (!library_.memory().read(low, frames.data(), frames.size())) return;
  // Before 1.48, timers are taken from the heap one at a time, and nothing on the stack shows it.
  const std::uint64_t timers = phase == trace::Phase::timers && field<unsigned>(LOOP_TIMER_COUNT) > 1
                                   ? field<std::uint64_t>(LOOP_EARLIEST_TIMER)
                                   : 0;
  sample.callback_mark = std::hash<std::string>{}(frames) + timers;
}

StackReading Loop::read_stack(const Snapshot& taken) {
  note_interpreter(library_.runtime());
  return NativeLoop::read_stack(taken);
}

std::optional<trace::Phase> Loop::phase_in(const Snapshot& taken) {
  if (!run_frame_) return std::nullopt;
  if (const auto call = run_frame_->call_in(taken)) return library_.run().phase_returning_to(*call);
  // The loop may be running again, from another depth of the stack.
  place();
  return std::nullopt;
}

std::optional<NextTimer> Loop::next_timer() {
  const auto node = field<Address>(LOOP_EARLIEST_TIMER);
  const Address timer = node - TIMER_HEAP_NODE;
  const Memory& memory = library_.memory();
  if (!node || memory.pointer(timer + HANDLE_LOOP) != loop_) return std::nullopt;
  // A timer that is started anew each time keeps no delay, but the loop's clock has hardly moved since then.
  const std::uint64_t due = memory.pointer(timer + TIMER_DUE_MS).value;
  const std::uint64_t delay = std::max(memory.pointer(timer + TIMER_REPEAT_MS).value,
                                       due - std::min(due, field<std::uint64_t>(LOOP_TIME_MS)));
  return NextTimer{memory.pointer(timer + HANDLE_CALLBACK), untrusted_time(delay * ns_per_ms)};
}

loop_addresses Loop::addresses() {
  const Internals& internals = library_.internals();
  if (!run_frame_) place();
  return {.pool_idle_threads = library_.locate(internals.idle_threads).value,
          .pool_queue = library_.locate(internals.queue).value,
          .pool_slow_io = library_.locate(internals.slow_io_running).value,
          .phase_word = run_frame_ ? run_frame_->return_slot().value : 0};
}

std::string Loop::what_keeps_it_awake() {
  const Address handle = field<Address>(LOOP_IDLE_HANDLES) - IDLE_QUEUE_NODE;
  if (library_.memory().pointer(handle + HANDLE_LOOP) != loop_) return {};
  return "an active idle handle, whose callback is " +
         library_.modules().name_at(library_.memory().pointer(handle + HANDLE_CALLBACK));
}

std::optional<std::vector<trace::Keeper>> Loop::keepers() {
  const std::vector<Address> all = handles(max_handles);
  std::vector<trace::Keeper> keepers = keepers_among(library_, all, max_list_length);
  const auto active = field<unsigned>(LOOP_ACTIVE_HANDLES);
  if ((all.size() == max_handles || keepers.size() == max_list_length) && active > keepers.size())
    keepers.push_back({"handle", "not read", active - keepers.size()});
  if (const auto requests = field<unsigned>(LOOP_ACTIVE_REQUESTS))
    keepers.push_back({"request", "pool jobs, writes or connects under way", requests});
  return keepers;
}

std::vector<Address> Loop::handles(std::size_t limit) const {
  std::vector<Address> result;
  const CachedMemory memory(library_.memory());
  const Address list = loop_ + LOOP_HANDLE_QUEUE;
  CycleDetector<Address> cycles;
  for (Address node = memory.pointer(list); node != list && result.size() < limit && !cycles.has_seen(node);
       node = memory.pointer(node)) {
    const Address handle = node - HANDLE_QUEUE_NODE;
    if (memory.pointer(handle + HANDLE_LOOP) != loop_) break;
    result.push_back(handle);
  }
  return result;
}

}  // namespace loopscope::probes::libuv
