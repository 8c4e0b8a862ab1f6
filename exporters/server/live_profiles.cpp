#include "exporters/server/live_profiles.hpp"

#include "exporters/pprof.hpp"
#include "exporters/sampled_loops.hpp"

namespace loopscope::exporters {

void LiveProfiles::on_event(const trace::Event& event, const trace::Services& services) {
  const auto* began = std::get_if<trace::RecordingBegan>(&event.payload);
  if (began == nullptr && !std::holds_alternative<trace::StackSample>(event.payload)) return;
  const std::scoped_lock lock(mutex_);
  if (began != nullptr) sample_rate_ = began->sample_rate;
  const auto service = services.find(event.thread.pid);
  for (Collection& each : collections_) {
    each.log.on_event(event);
    if (service != services.end()) each.services.insert(*service);
  }
}

std::optional<std::string> LiveProfiles::collect(trace::Duration length,
                                                 const std::function<bool()>& is_wanted) {
  std::unique_lock lock(mutex_);
  if (collections_.size() == most_at_once) return std::nullopt;
  const auto own = collections_.emplace(collections_.end());
  trace::Report report;
  report.unix_time = std::chrono::system_clock::now().time_since_epoch();
  const auto began = std::chrono::steady_clock::now();
  for (auto until = began; until < began + length;) {
    lock.unlock();
    const bool goes_on = is_wanted();
    lock.lock();
    until = std::min(until + std::chrono::seconds(1), began + length);
    if (!goes_on || closing_.wait_until(lock, until, [&] { return is_closed_; })) break;
  }
  report.duration = std::chrono::steady_clock::now() - began;
  report.sample_rate = sample_rate_;
  std::list<Collection> done;
  done.splice(done.end(), collections_, own);
  lock.unlock();

  for (const trace::ThreadId thread : sampled_loops(own->log))
    report.loops.push_back({.thread = thread, .name = thread.tid == thread.pid ? "main" : "worker"});
  trace::StringSink bytes;
  write_labelled_pprof(report, own->log, own->services, bytes);
  return std::move(bytes.text);
}

void LiveProfiles::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  closing_.notify_all();
}

}  // namespace loopscope::exporters
