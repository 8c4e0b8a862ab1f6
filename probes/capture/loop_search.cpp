#include "probes/capture/loop_search.hpp"

namespace loopscope::probes {
namespace {

using namespace std::chrono_literals;

/// A thread that is going to make a loop as it starts has done so by then.
constexpr auto thread_start = 1s;

}  // namespace

void LoopSearch::restart() {
  others_.clear();
  listings_.end_rest();
  has_new_thread_ = true;
}

bool LoopSearch::is_urgent(Instant now) const {
  return has_new_thread_ || !sighted_.empty() || std::ranges::any_of(others_, [&](const auto& entry) {
           return !entry.second.is_ruled_out && entry.second.searches.age(now) < thread_start;
         });
}

void LoopSearch::list_threads(const std::map<pid_t, TracedLoop>& known, Instant now, Findings& findings) {
  const DutyCycle::Run listing(listings_, now, session_.host);
  has_new_thread_ = false;
  last_listing_ = now;
  const std::vector<pid_t> threads = process_.threads();
  // The kernel's listing can skip a thread while others exit.
  const auto has_exited = [&](const auto& entry) {
    return !std::ranges::binary_search(threads, entry.first) &&
           session_.host.process_of(entry.first) != process_.pid();
  };
  std::erase_if(others_, has_exited);
  for (const auto& entry : known) {
    if (has_exited(entry)) findings.exited.push_back(entry.first);
  }
  for (const pid_t tid : threads) {
    if (!known.contains(tid)) others_.try_emplace(tid, Thread{Backoff(now)});
  }
}

/// One that is still runnable may not have had a CPU yet.
bool LoopSearch::is_past_its_start(pid_t tid) {
  return process_.age_of(tid) > thread_start && process_.sleep_of(tid).has_value();
}

LoopSearch::Findings LoopSearch::run(const std::map<pid_t, TracedLoop>& known, bool has_markers,
                                     bool was_resting, Instant now) {
  // The host tells of new threads, but of none when it has had thousands of new ids at once.
  constexpr auto longest_without_listing = 10s;
  Findings findings;
  // A new loop's first markers may be unread as yet. They get one interval to announce it from its start.
  const bool waits_for_markers = has_markers && listings_.has_run();
  std::vector<pid_t> sighted = std::exchange(sighted_, {});
  if (listings_.is_due(now) &&
      (!was_resting || has_new_thread_ || now - last_listing_ > longest_without_listing))
    list_threads(known, now, findings);
  for (const pid_t tid : runtime_.threads_with_loops(now)) {
    if (known.contains(tid) || session_.host.process_of(tid) != process_.pid()) continue;
    others_.try_emplace(tid, Thread{Backoff(now)});
    sighted.push_back(tid);
  }
  std::erase_if(others_, [&](const auto& entry) { return known.contains(entry.first); });
  for (auto& [tid, thread] : others_) {
    const bool was_sighted = std::ranges::count(sighted, tid) != 0;
    if (thread.is_ruled_out || (!was_sighted && !thread.searches.is_due(now))) continue;
    const bool is_last_chance =
        tid != process_.pid() && runtime_.loops_start_with_threads() && is_past_its_start(tid);
    auto reader = runtime_.find_loop(tid);
    if (reader && reader->needs_ebpf() && (!session_.can_probe() || session_.options.is_whole_host)) {
      session_.note_once(
          "An epoll loop of no known runtime is left out. It can be traced only with eBPF, and not under "
          "--all.");
    } else if (reader && waits_for_markers && !was_sighted) {
      sighted_.push_back(tid);
    } else if (reader) {
      findings.loops.emplace_back(tid, std::move(reader));
    } else {
      findings.has_missed_main_loop = findings.has_missed_main_loop || tid == process_.pid();
      thread.is_ruled_out = is_last_chance;
    }
  }
  return findings;
}

}  // namespace loopscope::probes
