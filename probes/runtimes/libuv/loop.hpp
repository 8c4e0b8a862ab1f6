#pragma once

#include "probes/runtimes/libuv/layout.h"
#include "probes/runtimes/libuv/run_frame.hpp"

namespace loopscope::probes::libuv {

/// Reads one uv_loop_t.
class Loop : public NativeLoop {
 public:
  Loop(const Library& library, pid_t tid, Address loop);

  Address address() const override { return loop_; }
  std::optional<LoopReading> read() override;
  LoopPlace place() override;
  bool are_phases_inferred() const override { return library_.internals().is_recovered; }
  QueueDepths depths() override;
  void read_progress(trace::StallSample& sample, bool is_new_stall) override;
  StackReading read_stack(const Snapshot& taken) override;
  std::optional<trace::Phase> phase_in(const Snapshot& taken) override;
  std::optional<NextTimer> next_timer() override;
  std::string what_keeps_it_awake() override;
  std::optional<std::vector<trace::Keeper>> keepers() override;
  loop_addresses addresses() override;

 protected:
  /// Any number of handles that are not referenced may come before the one that is.
  static constexpr std::size_t max_handles = 4'000'000;

  const Library& library() const { return library_; }
  /// As of the last read().
  template <typename T>
  T field(std::size_t offset) const {
    T value;
    std::memcpy(&value, &copy_[offset], sizeof value);
    return value;
  }
  /// The oldest first.
  std::vector<Address> handles(std::size_t limit) const;
  /// Whether a pool job has finished, or a socket or a pipe has input.
  bool has_due_io() const;
  /// The frames by which libuv calls back in this phase, from the lowest address. Empty outside its run.
  std::pair<Address, Address> dispatch_frames(std::optional<trace::Phase> phase) const;
  /// The frame pointer of a function that one of its callbacks is running now, where that can be told.
  virtual Address inner_frame() const { return {}; }

 private:
  /// A long list is walked again only when one of its ends changes.
  struct ListLength {
    Address first;
    Address last;  ///< null for a list that grows at its front
    std::uint64_t length = 0;
  };

  void read_metrics(LoopReading& reading) const;
  std::uint64_t length_of(ListLength& list, Address first, Address last, Address end,
                          std::uint64_t link) const;

  const Library& library_;
  Address loop_;
  std::array<std::byte, LOOP_SIZE + word_size> copy_{};  ///< as of the last read(), without its padding
  std::optional<RunFrame> run_frame_;
  bool has_run_ = false;
  ListLength pending_;
  ListLength closing_;
};

}  // namespace loopscope::probes::libuv
