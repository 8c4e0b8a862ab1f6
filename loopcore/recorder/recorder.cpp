#include "loopcore/recorder/recorder.hpp"

#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <stdexcept>

#include "loopcore/internal/system.hpp"
#include "loopcore/recorder/translator.hpp"
#include "loopcore/recorder/watchdog.hpp"

namespace loopcore {

class Recorder::Session {
 public:
  Session(loopscope::trace::EventSink& sink, RecorderOptions options) : translator_(sink, detail::now_ns()) {
    // The thread inherits a full mask, so it takes none of the program's signals.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const detail::AtExit restore([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
    // The loops are listed on this thread, so that one that it goes on to run is seen from the start.
    ended_ =
        std::async(std::launch::async, [this, options, loops = journal::loops(), stop = stop_.get_future()] {
          pthread_setname_np(pthread_self(), "loopcore-record");
          translator_.begin(options.stall_threshold, loops);
          record_until(stop);
        });
  }

  void stop() {
    stop_.set_value();
    ended_.get();
  }

 private:
  struct JournalClaim {
    JournalClaim() {
      if (!journal::start())
        throw std::logic_error("loopcore: a process has one Recorder at a time; stop the other first");
    }
    JournalClaim(const JournalClaim&) = delete;
    ~JournalClaim() { journal::stop(); }
  };

  void record_until(const std::future<void>& stop) {
    using Clock = std::chrono::steady_clock;
    // A record from before a snapshot may be published after it, so each snapshot waits for the next drain.
    std::optional<recording::Snapshot> held;
    for (auto next = Clock::now() + recording::sample_interval;
         stop.wait_until(next) == std::future_status::timeout;) {
      next = Clock::now() + recording::sample_interval;
      const bool has_gap = drain();
      recording::Snapshot snapshot = watchdog_.take_snapshot();
      snapshot.follows_gap = has_gap;
      if (held) deliver(*held);
      held = std::move(snapshot);
    }
    const std::uint64_t end_ns = detail::now_ns();
    drain();
    if (held) deliver(*held);
    deliver_until(end_ns);
    translator_.end(end_ns);
  }

  /// Returns whether records were lost.
  bool drain() {
    bool has_gap = false;
    for (const journal::Batch& batch : journal::drain()) {
      const std::ptrdiff_t earlier = std::ssize(waiting_);
      for (const journal::Record& record : batch.records) waiting_.push_back({record, batch.tid});
      if (batch.dropped != 0) {
        const std::uint64_t since = batch.records.empty() ? detail::now_ns() : batch.records.back().time_ns;
        waiting_.push_back({{.time_ns = since}, batch.tid, batch.dropped});
        has_gap = true;
      }
      std::inplace_merge(waiting_.begin(), waiting_.begin() + earlier, waiting_.end(),
                         [](const auto& a, const auto& b) { return a.time_ns() < b.time_ns(); });
    }
    return has_gap;
  }

  void deliver_until(std::uint64_t time_ns) {
    const auto later = std::ranges::upper_bound(waiting_, time_ns, {}, &recording::Entry::time_ns);
    for (auto entry = waiting_.begin(); entry != later; ++entry) translator_.add(*entry);
    waiting_.erase(waiting_.begin(), later);
  }

  void deliver(recording::Snapshot& snapshot) {
    deliver_until(snapshot.time_ns);
    translator_.add(snapshot);
  }

  JournalClaim claim_;
  recording::Translator translator_;
  recording::Watchdog watchdog_;
  std::vector<recording::Entry> waiting_;  ///< of all threads, oldest first
  std::promise<void> stop_;
  std::future<void> ended_;
};

Recorder::Recorder(loopscope::trace::EventSink& sink, RecorderOptions options)
    : session_(std::make_unique<Session>(sink, options)) {}

Recorder::~Recorder() {
  try {
    stop();
  } catch (...) {
    // A destructor has nowhere to report it.
  }
}

void Recorder::stop() {
  if (const auto session = std::move(session_)) session->stop();
}

}  // namespace loopcore
