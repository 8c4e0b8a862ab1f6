#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "exporters/text/live.hpp"
#include "exporters/text/sections.hpp"
#include "trace/analysis/wording/phrases.hpp"
#include "trace/stack.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

constexpr std::size_t most_stack_lines = 12;
constexpr std::size_t most_of_a_kind = 8;
constexpr std::string_view idle_state = "waiting for events";

bool awaits_reply(const Keeper& keeper) {
  return keeper.connection && keeper.connection->is_outbound == true && keeper.connection->has_sent_last;
}

/// There is room for only a few sockets, and the upstream that a request waits for must be among them.
std::vector<Keeper> upstreams_first(std::vector<Keeper> keepers) {
  std::ranges::stable_sort(keepers, std::greater{}, [](const Keeper& keeper) {
    const Connection connection = keeper.connection.value_or(Connection{});
    return std::tuple(awaits_reply(keeper), connection.is_outbound == true, !keeper.connection,
                      connection.silent_for);
  });
  return keepers;
}

void write_open_requests(Page& page, const std::vector<OpenRequest>& requests) {
  if (requests.empty()) return;
  page.line(Tone::faint,
            fmt::format("  {} in flight, the oldest first", counted(requests.size(), "request")));
  for (const auto& [request, age] : std::span(requests).first(std::min(requests.size(), most_of_a_kind)))
    page.paragraph(fmt::format("    {:<10}", age ? duration_text(*age) : "-"), Tone::faint,
                   request_text(request));
  if (requests.size() > most_of_a_kind)
    page.line(Tone::faint,
              fmt::format("    and {} more; see --json", count_text(requests.size() - most_of_a_kind)));
}

std::string keeper_text(const Keeper& keeper, std::uint64_t count) {
  std::vector<std::string> parts;
  if (keeper.callback) parts.push_back(frame_text(*keeper.callback));
  // The line's label says that it is TCP, and a connection needs the room.
  constexpr std::string_view tcp_socket = "TCP socket ";
  const bool is_repeated = keeper.connection && keeper.description.starts_with(tcp_socket);
  if (!keeper.description.empty())
    parts.push_back(keeper.description.substr(is_repeated ? tcp_socket.size() : 0));
  if (const auto& connection = keeper.connection) {
    if (connection->is_outbound) parts.push_back(direction_text(*connection));
    parts.push_back(fmt::format("{} for {}", awaits_reply(keeper) ? "no reply" : "silent",
                                duration_text(connection->silent_for)));
  }
  if (keeper.repeat) parts.push_back("every " + duration_text(*keeper.repeat));
  if (const auto due = keeper.due_in)
    parts.push_back(*due < Duration::zero() ? duration_text(-*due) + " overdue"
                                            : "due in " + duration_text(*due));
  if (count > 1 || parts.empty()) parts.push_back(count_text(count) + " in all");
  return fmt::to_string(fmt::join(parts, ", "));
}

/// Those that differ only in when they are due are one line, for the earliest.
void write_keepers(Page& page, const std::vector<Keeper>& keepers) {
  struct Group {
    const Keeper* first = nullptr;
    std::uint64_t count = 0;
  };
  std::map<std::string, std::vector<Group>> kinds;
  std::map<std::tuple<std::string, std::string, std::optional<Frame>>, std::size_t> places;
  for (const Keeper& keeper : keepers) {
    auto& groups = kinds[keeper.kind];
    const auto [place, is_new] =
        places.try_emplace({keeper.kind, keeper.description, keeper.callback}, groups.size());
    (is_new ? groups.emplace_back(Group{&keeper}) : groups[place->second]).count += keeper.count;
  }
  page.line(Tone::faint,
            keepers.empty() ? "  No handle, timer or request keeps it alive" : "  Kept alive by");
  for (const auto& [kind, groups] : kinds) {
    const std::string label = fmt::format("    {:<10}", kind);
    std::uint64_t rest = 0;
    for (std::size_t index = 0; index < groups.size(); ++index) {
      if (index < most_of_a_kind) {
        page.paragraph(label, Tone::faint, keeper_text(*groups[index].first, groups[index].count));
      } else {
        rest += groups[index].count;
      }
    }
    if (rest > 0)
      page.paragraph(label, Tone::faint, fmt::format("and {} more; see --json", count_text(rest)));
  }
}

std::string state_of(const LoopStatus& loop, const Finding* stall) {
  if (stall != nullptr) {
    return fmt::format("{}{} for {}", is_stuck(*stall) ? "stuck" : "stalled",
                       stall->phase ? fmt::format(" in {}", name_of(*stall->phase)) : "", length_of(*stall));
  }
  const std::string phase = loop.phase ? fmt::format(" in {}", name_of(*loop.phase)) : "";
  const std::string load = loop.totals.utilization
                               ? fmt::format(", {} busy", marked_share_text(*loop.totals.utilization, true))
                               : "";
  return "not stuck; " + (loop.phase == Phase::poll_wait ? std::string(idle_state) : "running" + phase) +
         load;
}

/// Such as "asleep in read on fd 7".
std::string activity_text(const CoreDump::BusyLoop& busy) {
  if (busy.activity == Activity::gc) return "collecting garbage";
  if (busy.activity == Activity::gil_wait)
    return fmt::format("waiting for the GIL, which {} had", gil_holder_text(busy.gil_holder));
  if (!busy.blocked) return "running";
  return fmt::format("asleep in {}{}{}", busy.blocked->syscall, busy.blocked->object.empty() ? "" : " on ",
                     busy.blocked->object);
}

std::string state_in_core(const LoopStatus& loop, const CoreDump::BusyLoop* busy) {
  if (busy == nullptr) return std::string(idle_state);
  return (loop.phase ? fmt::format("in {}, ", name_of(*loop.phase)) : "") + activity_text(*busy);
}

void write_loop(Page& page, const Inspection& inspection, const LoopStatus& loop, const Report& names) {
  const ThreadId thread = loop.totals.thread;
  const Finding* stall = inspection.stall_of(thread);
  page.line();
  const CoreDump::BusyLoop* busy = inspection.busy_in_core(thread);
  std::string state = inspection.core ? state_in_core(loop, busy) : state_of(loop, stall);
  if (inspection.stopped.contains(thread.pid)) state = "stopped";
  const Tone tone = busy != nullptr ? Tone::warning : Tone::good;
  std::string title = loop_title(thread, names) + ':';
  // A worker's name may leave the state no room beside it.
  if (title.size() > Page::columns / 2) page.line(Tone::strong, std::exchange(title, " "));
  page.paragraph(title + ' ', Tone::strong, state, stall != nullptr ? Tone::bad : tone);
  if (const Stack stack = inspection.stack_of(thread); !stack.empty()) {
    const char* heading =
        stall != nullptr || inspection.core ? "  Stack" : "  Stack where it was most often busy";
    page.line(Tone::faint,
              stack.back() == gil_placeholder() ? "  Stack of the thread that has the GIL" : heading);
    write_stack(page, stack, most_stack_lines);
  }
  if (const std::string depths = depths_text(loop); !depths.empty())
    page.paragraph("  Queues  ", Tone::faint, depths);
  if (const auto requests = inspection.requests.find(thread); requests != inspection.requests.end())
    write_open_requests(page, requests->second);
  if (const auto tasks = inspection.tasks.find(thread); tasks != inspection.tasks.end())
    write_tasks(page, tasks->second);
  if (const auto keepers = inspection.keepers.find(thread); keepers != inspection.keepers.end())
    write_keepers(page, upstreams_first(keepers->second));
}

std::string kinds_text(const std::map<std::string, std::uint32_t>& kinds, std::uint64_t total) {
  std::vector<JobCount> counts;
  counts.reserve(kinds.size());
  for (const auto& [kind, count] : kinds) counts.push_back({kind, count});
  return jobs_by_kind(std::move(counts), total);
}

/// Saturation takes longer to establish than one look lasts.
void note_busy_loop(Page& page, const Status& status, const Report& names) {
  constexpr double saturated = 0.9;
  const auto busy = std::ranges::find_if(
      status.loops, [&](const LoopStatus& loop) { return loop.totals.utilization >= saturated; });
  if (busy == status.loops.end()) return;
  page.paragraph(
      "Note: ", Tone::warning,
      fmt::format("But the {} was {} busy, so new work waits its turn. To see where the time goes, run: "
                  "loopscope record -p {} -d 5s",
                  loop_title(busy->totals.thread, names),
                  marked_share_text(busy->totals.utilization.value_or(0), true), busy->totals.thread.pid));
}

void write_live_verdict(Page& page, const Inspection& inspection, const Report& names) {
  for (const Fault& fault : faults_in(inspection.findings)) {
    if (fault.worst->paused_by.empty() || !inspection.stopped.contains(fault.worst->thread.pid))
      write_fault(page, fault, names);
  }
  for (const std::int32_t pid : inspection.stopped) {
    page.paragraph("STOPPED: ", Tone::bad,
                   fmt::format("a signal has stopped process {0}. Resume it with: kill -CONT {0}", pid),
                   Tone::strong);
  }
  if (!inspection.findings.empty() || !inspection.stopped.empty()) return;
  const Status& status = inspection.status;
  const bool is_whole = !status.losses.may_hide();
  page.paragraph(is_whole ? "NOT STUCK: " : "NO FINDINGS: ", is_whole ? Tone::good : Tone::warning,
                 "no stall or pool backlog in " +
                     (is_whole ? "a look of " + duration_text(status.now) : "what could be seen") +
                     (status.unix_time > Duration::zero() ? " at " + date_text(status.unix_time) : ""),
                 Tone::strong);
  note_busy_loop(page, status, names);
}

void write_core_verdict(Page& page, const Inspection& inspection, const Report& names) {
  const CoreDump core = inspection.core.value_or(CoreDump{});
  for (const auto& [thread, busy] : core.busy_loops) {
    const std::string place = busy.is_between_ticks ? ", between ticks of " : ", in ";
    page.paragraph("BUSY: ", Tone::warning,
                   fmt::format("{} was {}{}{}", loop_title(thread, names), activity_text(busy),
                               busy.culprit ? place + culprit_text(*busy.culprit, frame_text) : "",
                               busy.request ? ", for " + request_text(*busy.request) : ""),
                   Tone::strong);
  }
  const auto& pools = inspection.status.pools;
  const bool is_backed_up = !pools.empty() && pools.front().queued > 0;
  if (is_backed_up) page.paragraph("JOBS WAITING: ", Tone::warning, pool_text(pools.front()), Tone::strong);
  if (core.busy_loops.empty() && !is_backed_up)
    page.paragraph("IDLE: ", Tone::good, "every loop was waiting for events", Tone::strong);
  page.paragraph(
      "Note: ", Tone::warning,
      fmt::format(
          "This is one instant{}. It cannot show how long a loop had been there, so whether it was stuck or "
          "only passing, nor how long jobs had waited, when timers were due, or what a descriptor led to.",
          core.signal.empty() ? "" : ", that of the " + core.signal + " that ended the process"));
}

}  // namespace

std::string depths_text(const LoopStatus& loop) {
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < queue_names.size(); ++index) {
    // Those after the timers are nearly always empty, or have a list of their own.
    if (const auto depth = loop.depths[index];
        depth && (*depth > 0 || index <= static_cast<std::size_t>(Queue::timers)))
      parts.push_back(fmt::format("{} {}", queue_names[index], count_text(*depth)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string pool_text(const PoolStatus& pool) {
  return fmt::format("{} of {} threads busy{}; {} waiting{}", pool.busy,
                     pool.size ? std::to_string(*pool.size) : "?", kinds_text(pool.running, pool.busy),
                     count_text(pool.queued), kinds_text(pool.waiting, pool.queued));
}

std::string text_inspection(const Inspection& inspection, Style style) {
  const Status& status = inspection.status;
  Page page{style};
  Report names;
  for (const LoopStatus& loop : status.loops) names.loops.push_back(loop.totals);
  (inspection.core ? write_core_verdict : write_live_verdict)(page, inspection, names);
  Stack shown;
  for (const LoopStatus& loop : status.loops)
    std::ranges::move(inspection.stack_of(loop.totals.thread), std::back_inserter(shown));
  write_source_map_hint(page, shown);
  for (const std::string& note : status.notes) page.paragraph("Note: ", Tone::warning, note);
  for (const ProcessReport& process : status.processes) {
    page.line();
    page.line(shortened(fmt::format("Process {}, {}{}{}: {}", process.pid, process.runtime,
                                    process.version.empty() ? "" : " ", process.version, process.command),
                        Page::columns));
    if (const auto pool = std::ranges::find(status.pools, process.pid, &PoolStatus::pid);
        pool != status.pools.end())
      page.paragraph("  Pool    ", Tone::faint, pool_text(*pool));
    for (const LoopStatus& loop : status.loops) {
      if (loop.totals.thread.pid == process.pid) write_loop(page, inspection, loop, names);
    }
  }
  return page.text;
}

}  // namespace loopscope::exporters
