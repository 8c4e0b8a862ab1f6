#pragma once

#include <memory>

#include "loopcore/internal/list.hpp"
#include "loopcore/internal/reactor.hpp"
#include "loopcore/pool.hpp"

namespace loopcore::detail {

/// Where the pool leaves a loop's finished jobs. Its bell is edge-triggered, which saves reading it.
class Mailbox final : public Descriptor {
 public:
  static Mailbox& of(Core& core);

  /// Makes the next poll look in. Needed whenever a poll has been cut short.
  void ring() const;
  void on_ready(std::uint32_t events) override;

  /// Shared, because a pool thread rings after it has let go of the mutex, when the loop may be gone.
  std::shared_ptr<const Fd> bell;
  List<Job> arrived;  ///< guarded by the pool's mutex

 private:
  void on_closed() override;

  List<Job> collected_;
};

}  // namespace loopcore::detail
