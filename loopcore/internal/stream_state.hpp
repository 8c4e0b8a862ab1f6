#pragma once

#include <string>

#include "loopcore/internal/core.hpp"
#include "loopcore/internal/socket_address.hpp"
#include "loopcore/stream.hpp"

namespace loopcore::detail {

/// The inside of a Stream. Only reads and a successful connect call back from the poll; every other outcome
/// goes through the pending queue, so no call of the user's is ever re-entered.
class StreamState final : public Descriptor {
 public:
  static Ref<StreamState> adopt(Core& core, Fd fd, bool is_socket);

  void connect(const SocketAddress& address, OnOutcome on_connected, Location where);
  void read(Function<void(std::string_view)> on_data, OnOutcome on_end, Location where);
  void set_paused(bool paused);
  bool write(std::string_view bytes, OnOutcome on_written, Location where);
  void on_drain(Callback callback, Location where);
  void end(OnOutcome on_ended, Location where);
  std::size_t queued_bytes() const { return outgoing_.size() - outgoing_sent_; }

  void on_ready(std::uint32_t events) override;

 private:
  struct Waiter {
    OnOutcome callback;
    Location where;
    std::uint64_t position = 0;  ///< a write is done once this many bytes have been sent
  };

  void on_closed() override;
  void update_interest();
  void finish_connecting();
  void fail_connecting(std::error_code error);
  void defer_end();
  void read_some();
  void finish_reading(std::error_code error);
  /// Returns how many bytes the kernel took.
  std::size_t send_some(std::string_view bytes);
  void report_sent();
  void flush();
  void shut_down();
  void fail_writes(std::error_code error);
  void defer(Waiter waiter, std::error_code error);

  Fd fd_;
  bool is_socket_ = false;
  bool connecting_ = false;
  bool has_reader_ = false;
  bool paused_ = false;
  bool read_ended_ = false;
  bool ending_ = false;
  bool owes_drain_ = false;
  std::error_code write_error_;
  std::error_code read_error_;  ///< one that a write or a connect found, and took from the socket

  Function<void(std::string_view)> on_data_;
  Waiter on_end_;
  Waiter on_connected_;
  Waiter on_ended_;
  Callback on_drain_;
  Location drain_where_;

  std::string outgoing_;
  std::size_t outgoing_sent_ = 0;
  std::uint64_t total_sent_ = 0;
  Ring<Waiter> writes_;
};

}  // namespace loopcore::detail
