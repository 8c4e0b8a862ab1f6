#include "trace/analysis/wording/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace loopscope::trace {
namespace {

/// What each runtime calls the usual remedies.
struct Terms {
  bool is_node = false;
  std::string_view elsewhere;
  std::string_view in_slices;
  std::string_view next_turn;
};

Terms terms_of(std::string_view runtime) {
  if (runtime == "node")
    return {true, "a worker thread", "with setImmediate between them",
            "setImmediate in place of process.nextTick"};
  if (runtime == "libuv") return {false, "uv_queue_work", "run from an idle handle"};
  if (runtime == "loopcore")
    return {false, "the thread pool", "with an immediate between them", "an immediate in place of a tick"};
  return {false, "another thread", "that let the loop turn between them"};
}

/// The frames that the culprit has called, the innermost first.
std::span<const Frame> callees_of(const Finding& finding) {
  const Stack& stack = finding.stack();
  return {stack.begin(), finding.culprit ? std::ranges::find(stack, finding.culprit->frame) : stack.end()};
}

bool has_any(const Frame& frame, std::initializer_list<std::string_view> parts) {
  return frame.owner == Frame::Owner::runtime && std::ranges::any_of(parts, [&](auto part) {
           return frame.function.find(part) != std::string::npos;
         });
}

bool matches_text(const Frame& frame) {
  // Compiled expressions leave no frame of their own under the builtin that runs them.
  constexpr std::array builtins{"test", "exec", "match", "search"};
  return has_any(frame, {"RegExp", "Irregexp"}) ||
         (frame.file.empty() && std::ranges::count(builtins, frame.function) != 0);
}

bool handles_json(const Frame& frame) { return has_any(frame, {"JsonParse", "JsonStringif"}); }

bool waits_for_pool_at_exit(const Frame& frame) { return frame.function == "uv__threadpool_cleanup"; }

bool drains_v8_tasks(const Frame& frame) { return has_any(frame, {"NodePlatform::DrainTasks"}); }

bool waits_on_atomics(const Frame& frame) { return has_any(frame, {"AtomicsWait"}); }

bool is_mostly_within(const Finding& finding, bool (*is_wanted)(const Frame&)) {
  if (!finding.profile) return false;
  const Profile& profile = *finding.profile;
  std::vector<bool> is_within(profile.nodes.size());
  std::chrono::duration<double> lead{};
  for (std::size_t index = 1; index < profile.nodes.size(); ++index) {
    const Profile::Node& node = profile.nodes[index];
    is_within[index] = is_within[node.parent] || is_wanted(profile.functions[node.function]);
    lead += is_within[index] ? node.own : -node.own;
  }
  return lead.count() > 0;
}

/// Such as "readFile", when the culprit has called readFileSync.
std::optional<std::string> asynchronous_form(const Finding& finding) {
  constexpr std::string_view suffix = "Sync";
  const auto callees = callees_of(finding);
  const auto found = std::find_if(callees.rbegin(), callees.rend(), [&](const Frame& frame) {
    return frame.file.starts_with("node:") && frame.function.ends_with(suffix);
  });
  if (found == callees.rend()) return std::nullopt;
  const std::string& name = found->function;
  const std::size_t start = name.rfind('.') + 1;
  return name.substr(start, name.size() - suffix.size() - start);
}

std::string for_long_callback(const Finding& finding, const Terms& terms) {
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
  return fmt::format("Move the work to {}, or split it into slices {}.", terms.elsewhere, terms.in_slices);
}

std::string for_blocking_call(const Finding& finding, const Terms& terms) {
  if (!finding.blocked) {
    return "Check that no debugger or SIGSTOP holds the process, and that the host is not swapping: see "
           "vmstat 1.";
  }
  if (const auto name = asynchronous_form(finding))
    return fmt::format("Replace {0}Sync with {0}, and go on in its callback or after an await.", *name);
  if (is_mostly_within(finding, waits_on_atomics))
    return "Replace Atomics.wait with Atomics.waitAsync, or wait for a message.";
  if (is_mostly_within(finding, waits_for_pool_at_exit))
    return "The process is exiting, and waits for the jobs that its pool is running. End or shorten those "
           "first.";
  if (!finding.culprit && is_mostly_within(finding, drains_v8_tasks))
    return "The loop has run out of work, and Node waits for V8's background compiling and collecting, for "
           "all threads, before it goes on or exits. If it should serve meanwhile, keep a timer or a port "
           "open.";
  if (finding.blocked->syscall == "futex")
    return "The thread waits for a lock or for another thread. Have that thread wake the loop when it is "
           "done.";
  if (finding.blocked->syscall.find("sleep") != std::string::npos)
    return "Use a timer in place of the sleep.";
  return fmt::format("Replace the call with its asynchronous form, or move it to {}.", terms.elsewhere);
}

std::string for_saturation(const PoolEvidence& pool, const Terms& terms) {
  if (pool.slow_io_limit) {
    return fmt::format("{}, or start the process with a larger UV_THREADPOOL_SIZE: lookups get half of it.",
                       terms.is_node
                           ? "Cache lookups, keep connections alive or use dns.resolve, which needs no thread"
                           : "Cache the results of lookups");
  }
  const std::string holder = pool.running.empty() ? "" : pool.running.front().kind;
  if (holder.starts_with("crypto") || holder.starts_with("zlib")) {
    return fmt::format(
        "Limit how many {} jobs run at once, so that a thread stays free for other work. They are bound by "
        "the CPU, so a larger UV_THREADPOOL_SIZE speeds them up only if cores are idle.",
        holder);
  }
  if (holder.starts_with("fs.")) {
    return fmt::format(
        "Start the process with a larger UV_THREADPOOL_SIZE, or limit how many {} calls run at once. If each "
        "call is slow, look at the disk or mount behind it.",
        holder);
  }
  return "Start the process with a larger UV_THREADPOOL_SIZE, or limit how many jobs are submitted at once.";
}

std::string for_flood(const Finding& finding) {
  if (finding.phase == Phase::poll)
    return "More arrives at once than the loop can serve. Limit concurrency, or add processes.";
  if (finding.phase == Phase::timers)
    return "Spread the timers' deadlines, or have one timer work through a list in batches.";
  return "Queue the callbacks in batches, each scheduling the next, so that the loop polls between them.";
}

std::string for_spin(const SpinEvidence& spin) {
  if (spin.cause.ends_with("always ready"))
    return "Read from the descriptor or close it, or stop watching it for an event that you do not handle.";
  return "Wait for an event or a promise in place of asking again and again. If you must poll, use a timer.";
}

std::string for_overload(const Finding& finding, const Terms& terms) {
  constexpr double worth_fixing = 0.2;
  constexpr std::string_view share_the_load = "spread the load over more processes, or limit it";
  if (!finding.quota.empty())
    return "Raise the container's CPU limit, or spread the load over more containers.";
  if (!finding.culprit || finding.culprit->share < worth_fixing) {
    return fmt::format("No one function takes much of the time, so {}. A batch job needs no fix.",
                       share_the_load);
  }
  // A dependency is not the user's to change.
  const Culprit& culprit = *finding.culprit;
  const std::string fix = culprit.frame.owner == Frame::Owner::user
                              ? fmt::format("Make {} cheaper, call it less often", subject_of(culprit.frame))
                              : fmt::format("Give {} less to do", culprit.caller ? "that call" : "that code");
  return fmt::format("{}, or move the work to {}. Failing that, {}. A batch job needs no fix.", fix,
                     terms.elsewhere, share_the_load);
}

}  // namespace

std::string advice_for(const Finding& finding, std::string_view runtime) {
  const Terms terms = terms_of(runtime);
  switch (finding.kind) {
    case FindingKind::nexttick_starvation:
      return fmt::format("Schedule the next step with {}, so that timers and I/O run between steps.",
                         terms.next_turn);
    case FindingKind::microtask_starvation:
      return fmt::format(
          "Awaiting a settled promise does not yield to the loop. Await {} in the chain, so that timers and "
          "I/O run between steps.",
          terms.is_node ? "setImmediate or setTimeout from node:timers/promises" : "a timer or an immediate");
    case FindingKind::long_callback:
      if (finding.phase == Phase::outside)
        return "Run the loop again sooner: no timer or I/O is served while the program is outside it.";
      if (finding.phase != Phase::startup) return for_long_callback(finding, terms);
      return fmt::format("Nothing is served until {}. Move long set-up to {}.",
                         terms.is_node
                             ? "the entry script and its imports have run. Load heavy modules on first use"
                             : "the loop runs",
                         terms.elsewhere);
    case FindingKind::blocking_call:
      return for_blocking_call(finding, terms);
    case FindingKind::callback_flood:
      return for_flood(finding);
    case FindingKind::gc_pause:
      return "A pause grows with the live heap. Look for a cache or a leak with a heap snapshot, keep bulk "
             "data "
             "in Buffers, and leave room under --max-old-space-size.";
    case FindingKind::cpu_starved:
      return finding.quota.empty()
                 ? "Find what else uses these CPUs (see top), and move it away or lower its priority."
                 : "Raise the container's CPU limit, or run fewer threads and processes under it.";
    case FindingKind::pool_saturation:
      return for_saturation(finding.pool.value_or(PoolEvidence{}), terms);
    case FindingKind::busy_spin:
      return for_spin(finding.spin.value_or(SpinEvidence{}));
    case FindingKind::loop_saturation:
      return for_overload(finding, terms);
  }
  return "";
}

}  // namespace loopscope::trace
