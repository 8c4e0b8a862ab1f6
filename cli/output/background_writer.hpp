#pragma once

#include <chrono>
#include <memory>
#include <string_view>

#include "trace/descriptor.hpp"

namespace loopscope::cli {

/// Messages and lines are dropped past this, and not waited for longer.
inline constexpr std::size_t max_waiting_text = std::size_t{4} << 20;
inline constexpr std::chrono::seconds patience_for_text(2);

/// Writes to a pipe, a socket or a terminal from a thread of its own. A write there blocks for as long as the
/// reader likes, and O_NONBLOCK is no way out: it would apply to every process that shares the descriptor.
class BackgroundWriter {
 public:
  /// The thread may outlive this, and so keeps the descriptor.
  explicit BackgroundWriter(Descriptor descriptor);
  /// It does not wait, and what is unwritten is dropped.
  ~BackgroundWriter();
  BackgroundWriter(const BackgroundWriter&) = delete;
  BackgroundWriter& operator=(const BackgroundWriter&) = delete;

  void add(std::string_view bytes);
  /// The bytes that wait.
  std::size_t backlog() const;
  /// The errno of a write that has failed, or 0. Nothing is written after that.
  int error() const;
  /// Waits until nothing is left to write. False if the reader has taken nothing for `patience`, or has not
  /// taken all within that time of a stop signal.
  bool drain(std::chrono::seconds patience);

 private:
  struct Queue;

  void start_or_write();

  std::shared_ptr<Queue> queue_;
  bool has_thread_ = false;
};

/// Whether a write to it can wait for a reader.
bool may_block(int descriptor);

}  // namespace loopscope::cli
