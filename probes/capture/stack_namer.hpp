#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "probes/capture/event_queue.hpp"
#include "probes/runtimes/runtime.hpp"

namespace loopscope::probes {

/// A loop's reader with the runtime that it refers to. A stack may be named after the loop has ended.
struct SharedLoop {
  std::shared_ptr<Runtime> runtime;
  std::shared_ptr<LoopReader> reader;
};

/// Names stacks on a thread of its own. Meeting a large script or a library's debug information for the first
/// time is slow, and the tracer must go on emptying its rings and reading its loops meanwhile.
class StackNamer {
 public:
  struct Job {
    SharedLoop loop;
    Instant time;
    trace::ThreadId thread;
    std::size_t bytes = 0;                                        ///< that `read` holds on to
    std::function<StackReading(LoopReader&)> read;                ///< runs on the naming thread
    std::function<trace::Payload(const StackReading&)> to_event;  ///< runs on the tracer's
  };

  /// Without `in_background`, or if no thread can be had, add names the stack itself.
  explicit StackNamer(bool in_background);
  ~StackNamer();
  StackNamer(const StackNamer&) = delete;
  StackNamer& operator=(const StackNamer&) = delete;

  void add(Job job);
  /// Sends the events of the jobs that are done. Returns the time up to which no other is to come.
  Instant deliver(EventQueue& events, Instant now);
  /// Waits for every job and its pending frames. Until the next job, no other thread uses any LoopReader.
  void finish(EventQueue& events, Instant now);

 private:
  struct Entry {
    Job job;
    StackReading reading;
  };

  static void name(Entry& entry);
  void run();
  void send(const Entry& entry, EventQueue& events);

  /// Only the tracer's thread adds and removes these, so a reader is never destroyed on the other.
  std::deque<Entry> entries_;
  std::size_t bytes_ = 0;
  std::uint64_t lost_ = 0;

  std::mutex mutex_;  ///< for what follows, and for the shape of `entries_`
  std::condition_variable changed_;
  std::size_t named_ = 0;  ///< from the front of `entries_`
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace loopscope::probes
