#pragma once

#include <memory>

#include "loopcore/internal/list.hpp"
#include "loopcore/internal/reactor.hpp"
#include "loopcore/pool.hpp"

namespace loopcore::detail {

/// Where the pool leaves a loop's finished jobs. Its eventfd is edge-triggered, which saves reading it.
class Mailbox final : public Descriptor {
 public:
  static Mailbox& of(Core& core);

  /// Makes the next poll collect them. Needed whenever a poll has been cut short.
  void notify() const;
  void on_ready(std::uint32_t events) override;

  /// Shared, because a pool thread writes to it after it has released the mutex, when the loop may be gone.
  std::shared_ptr<const Fd> event_fd;
  List<Job> arrived;  ///< guarded by the pool's mutex

 private:
  void on_closed() override;

  List<Job> collected_;
};

}  // namespace loopcore::detail
