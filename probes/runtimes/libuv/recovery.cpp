#include "probes/runtimes/libuv/recovery.hpp"

#include <algorithm>
#include <functional>

#include "probes/arch/address.hpp"
#include "probes/process/elf/outline.hpp"
#include "probes/runtimes/libuv/layout.h"

namespace loopscope::probes::libuv {
namespace {

using Item = Internals::Item;
using Variable = Outline::Variable;

class Recovery {
 public:
  Recovery(const ElfFile& elf, Internals& found) : outlines_(elf), found_(found) {}

  void find_phases();
  void find_pool();
  void find_watchers();

 private:
  /// Each candidate is judged together with its callees, `depth` calls deep.
  Item only(const std::set<LinkAddress>& candidates, int depth,
            const std::function<bool(const Outline&)>& fits);
  Outline outline_of(const Item& function, int depth) {
    return outlines_.flattened(outlines_.at(function.value_or(Symbol{}).address), depth);
  }
  Outline outline_of(std::string_view name, int depth) {
    return outlines_.flattened(outlines_.of(name), depth);
  }
  void find_pool_variables(const Outline& start, const Outline& submit, const Outline& worker);

  Outlines outlines_;
  Internals& found_;
};

Item Recovery::only(const std::set<LinkAddress>& candidates, int depth,
                    const std::function<bool(const Outline&)>& fits) {
  std::vector<Symbol> matches;
  for (const LinkAddress address : candidates) {
    const Outline candidate = outlines_.flattened(outlines_.at(address), depth);
    if (fits(candidate)) matches.push_back(candidate.function);
  }
  return matches.size() == 1 ? Item(matches.front()) : std::nullopt;
}

Item only_variable(const std::set<Variable>& candidates, std::size_t size,
                   const std::function<bool(const Variable&)>& fits) {
  std::vector<Symbol> matches;
  for (const Variable& each : candidates) {
    if (each.second == size && fits(each)) matches.push_back({.address = each.first, .size = size});
  }
  return matches.size() == 1 ? Item(matches.front()) : std::nullopt;
}

void Recovery::find_phases() {
  std::set<LinkAddress> callees = outlines_.of("uv_run").callees;
  found_.poll = only(
      callees, 0, [](const Outline& each) { return each.calls("epoll_pwait") || each.calls("epoll_wait"); });
  if (found_.poll) callees.erase(found_.poll->address);
  const auto running = [&](libuv_layout handles) {
    return only(callees, 0, [&](const Outline& each) {
      return each.calls_back && each.touches(found_.in_loop(handles));
    });
  };
  found_.timers = running(LOOP_EARLIEST_TIMER);
  found_.idle = running(LOOP_IDLE_HANDLES);
  found_.prepare = running(LOOP_PREPARE_HANDLES);
  found_.check = running(LOOP_CHECK_HANDLES);
  // With one phase missing or two in one function, a call of it would be taken for a neighbour's.
  std::set<LinkAddress> distinct;
  for (const auto& [phase, function] : found_.phase_functions()) distinct.insert(function.address);
  const std::array phases{&found_.timers, &found_.idle, &found_.prepare, &found_.poll, &found_.check};
  if (distinct.size() == phases.size()) return;
  for (Item* phase : phases) phase->reset();
}

void Recovery::find_pool() {
  std::set<LinkAddress> submitters = outlines_.of("uv_getaddrinfo").callees;
  submitters.merge(std::set(outlines_.of("uv_fs_stat").callees));
  found_.submit = only(submitters, 1, [](const Outline& each) {
    return each.calls("uv_once") && each.calls("uv_cond_signal");
  });
  const Outline submit = outline_of(found_.submit, 1);
  const Outline start = outline_of(
      only(submit.functions_taken, 1, [](const Outline& each) { return each.calls("uv_cond_init"); }), 1);
  found_.worker = only(start.functions_taken, 0,
                       [](const Outline& each) { return each.calls_back && each.calls("uv_cond_wait"); });
  found_.work_done = only(outlines_.of("uv_loop_init").functions_taken, 0,
                          [](const Outline& each) { return each.calls_back && each.calls("uv_mutex_lock"); });
  if (found_.worker) find_pool_variables(start, submit, outline_of(found_.worker, 1));
}

void Recovery::find_pool_variables(const Outline& start, const Outline& submit, const Outline& worker) {
  const auto counter = [](const std::set<Variable>& among, const auto& fits) {
    return only_variable(among, sizeof(unsigned), fits);
  };
  const Item size = counter(start.writes, [&](const Variable& each) { return worker.reads.contains(each); });
  const Item idle = counter(worker.writes, [&](const Variable& each) { return submit.reads.contains(each); });
  const Item slow =
      counter(worker.writes, [&](const Variable& each) { return !submit.reads.contains(each); });

  // Submitting appends to either queue, through the pointer to its last node. A thread appends only to the
  // main one.
  const auto queue = [&](bool is_main) {
    Item last = only_variable(submit.reads, word_size, [&](const Variable& each) {
      return submit.writes.contains(each) && worker.reads.contains(each) == is_main;
    });
    return last ? Item(Symbol{.address = last->address - word_size, .size = 2 * word_size}) : std::nullopt;
  };
  const Item main_queue = queue(true);
  const Item slow_queue = queue(false);
  // With one of them missing, the rest would show a pool that is always busy or never has a queue.
  if (!size || !idle || !slow || !main_queue || !slow_queue) return;
  found_.thread_count = size;
  found_.idle_threads = idle;
  found_.slow_io_running = slow;
  found_.queue = main_queue;
  found_.slow_io_queue = slow_queue;
}

void Recovery::find_watchers() {
  // A handler's address is stored when its handle is set up. From 1.52, one function switches on a number
  // instead.
  std::set<LinkAddress> handlers;
  for (const char* set_up : {"uv_pipe_init", "uv_listen", "uv_udp_init_ex", "uv_poll_init", "uv_async_init",
                             "uv_signal_init", "uv_fs_event_start"}) {
    handlers.merge(outline_of(set_up, 2).functions_taken);
  }
  for (const LinkAddress callee : outline_of(found_.poll, 0).callees) {
    const Outline& outline = outlines_.at(callee);
    const bool only_dispatches = outline.callees.size() > outline.offsets.size();
    handlers.merge(only_dispatches ? std::set(outline.callees) : std::set{callee});
  }

  const auto with_field = [&](libuv_layout field, std::string_view callee) {
    return only(handlers, 1, [&](const Outline& each) {
      return each.touches(found_.in_loop(field)) && each.calls(callee);
    });
  };
  // In the order of watcher_kinds.
  found_.watchers = {
      only(handlers, 1, [](const Outline& each) { return each.calls("getsockopt"); }),
      only(handlers, 1, [](const Outline& each) { return each.calls("accept4"); }),
      only(handlers, 2,
           [](const Outline& each) { return each.calls("recvmsg") && !each.calls("getsockopt"); }),
      only(handlers, 0,
           [](const Outline& each) {
             return each.calls_back && each.touches(-WATCHER_IN_POLL_HANDLE) &&
                    !each.touches(-WATCHER_IN_STREAM) && !each.touches(-WATCHER_IN_UDP_HANDLE);
           }),
      with_field(LOOP_ASYNC_HANDLES, "read"),
      with_field(LOOP_SIGNAL_PIPE, "read"),
      with_field(LOOP_INOTIFY_FD, "read")};
}

}  // namespace

void recover_internals(const ElfFile& elf, Internals& internals) {
  internals.is_recovered = true;
  Recovery recovery(elf, internals);
  recovery.find_phases();
  recovery.find_pool();
  recovery.find_watchers();
}

}  // namespace loopscope::probes::libuv
