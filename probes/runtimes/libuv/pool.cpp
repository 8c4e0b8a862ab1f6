#include "probes/runtimes/libuv/pool.hpp"

#include <algorithm>
#include <map>

#include "probes/runtimes/libuv/job_facts.h"

namespace loopscope::probes::libuv {
namespace {

constexpr unsigned max_pool_size = 1024;
constexpr std::size_t max_line_length = 100'000;

job_facts facts_of(const Memory& memory, Address item) {
  job_facts facts{};
  if (const Address loop = memory.pointer(item + ITEM_LOOP))
    read_job_facts(&memory, item.value, loop.value, &facts);
  return facts;
}

}  // namespace

Pool::Line Pool::walk(const Memory& memory, Address list) const {
  Line line;
  // Backwards, since threads take from the front: a broken link then means that the front was reached.
  Address later = list;
  for (std::size_t steps = 0; steps < max_line_length; ++steps) {
    const Address node = memory.pointer(later + word_size);
    if (node == list || node == later || memory.pointer(node) != later) break;
    later = node;
    const Address item = node - ITEM_QUEUE_NODE;
    // The pool queues messages to its own threads too.
    const job_facts facts = facts_of(memory, item);
    if (facts.request_type != REQUEST_NONE)
      line.push_back({item, library_.embedder().job_identity(memory, {facts.request})});
  }
  std::ranges::reverse(line);
  return line;
}

void Pool::refresh(Line& line, Address list, Instant now) const {
  const Address first = library_.memory().pointer(list);
  if (first == list || !first) {
    line.clear();
    return;
  }
  const CachedMemory memory(library_.memory());
  Line fresh = walk(memory, list);
  // First in, first out: the jobs that were already waiting lead the new line, in their old order.
  auto old = line.begin();
  for (WaitingJob& job : fresh) {
    old = std::find_if(old, line.end(), [&](const WaitingJob& each) {
      return each.item == job.item && each.identity == job.identity;
    });
    if (old != line.end()) {
      job = std::move(*old++);
    } else {
      job.first_seen = now;
      job.kind = library_.embedder().kind_of_found_job(memory, facts_of(memory, job.item));
    }
  }
  line = std::move(fresh);
}

void Pool::refresh_lines(Instant now) {
  const DutyCycle::Run walk(walks_, now);
  const Instant seen = Clock::now();
  refresh(fast_, library_.locate(library_.internals().queue), seen);
  refresh(slow_, library_.locate(library_.internals().slow_io_queue), seen);
}

std::vector<trace::JobCount> Pool::running_kinds(const trace::PoolSampled& pool, Instant now) {
  // Jobs that come and go between two readings are not worth a search.
  if (pool.busy == 0 || (last_.busy == 0 && library_.process().is_live())) return {};
  if (!searches_.is_due(now)) return last_.running;
  const DutyCycle::Run search(searches_, now);
  std::map<std::string, std::uint32_t> kinds;
  for (const Address item : running_.find(pool.size)) {
    if (const job_facts facts = facts_of(library_.memory(), item); facts.request_type != REQUEST_NONE)
      ++kinds[library_.embedder().kind_of_found_job(library_.memory(), facts)];
  }
  std::vector<trace::JobCount> counts;
  counts.reserve(kinds.size());
  for (const auto& [kind, count] : kinds) counts.push_back({kind, count});
  return counts;
}

std::optional<trace::PoolSampled> Pool::read(Instant now) {
  if (!walks_.is_due(now)) return std::nullopt;
  const Internals& internals = library_.internals();
  const auto counter = [&](const Internals::Item& item) {
    return library_.memory().get<unsigned>(library_.locate(item)).value_or(0);
  };
  trace::PoolSampled pool{.size = counter(internals.thread_count)};
  if (pool.size == 0 || pool.size > max_pool_size) return std::nullopt;
  pool.busy = pool.size - std::min(counter(internals.idle_threads), pool.size);
  pool.slow_io_running = std::min(counter(internals.slow_io_running), pool.size);

  refresh_lines(now);
  std::map<std::string_view, std::uint32_t> kinds;
  for (const Line* line : {&fast_, &slow_}) {
    for (const WaitingJob& job : *line) ++kinds[job.kind];
    if (!line->empty()) pool.oldest_wait = std::max(pool.oldest_wait, now - line->front().first_seen);
  }
  for (const auto& [kind, count] : kinds) pool.waiting.push_back({std::string(kind), count});
  pool.running = running_kinds(pool, now);
  pool.slow_io_queued = slow_.size();
  pool.queued = fast_.size() + slow_.size();
  if (pool.queued > 0 && thread_readings_.is_due(now)) {
    const DutyCycle::Run reading(thread_readings_, now);
    if (const auto times = running_.cpu_times()) {
      pool.on_cpu = times->running;
      pool.waiting_for_cpu = times->waiting;
    }
    pool.blocked = running_.common_sleep();
  }
  if (pool == last_) return std::nullopt;
  return last_ = pool;
}

}  // namespace loopscope::probes::libuv
