#include "loopcore/promise.hpp"

#include "loopcore/internal/core.hpp"

namespace loopcore {
namespace detail {

void PromiseCore::subscribe(Callback reaction, Location where) {
  handled_ = true;
  if (settled_) return Core::current().queue_job(Queue::microtask, std::move(reaction), where);
  if (resolvers_ == 0) return;
  if (first_.callback) {
    others_.push_back({std::move(reaction), where});
  } else {
    first_ = {std::move(reaction), where};
  }
}

void PromiseCore::announce_settled() {
  settled_ = true;
  if (!handled_ && exception()) Core::current().track_rejection(*this);
  if (first_.callback) subscribe(std::move(first_.callback), first_.where);
  for (Reaction& reaction : std::exchange(others_, {}))
    subscribe(std::move(reaction.callback), reaction.where);
}

void PromiseCore::drop_resolver() {
  if (--resolvers_ != 0 || !first_.callback) return;
  // Dropping a reaction abandons the next promise of its chain. A work list keeps that off the stack.
  thread_local Ref<PromiseCore>* work_list = nullptr;
  if (work_list) {
    next_abandoned_ = std::exchange(*work_list, Ref(this));
    return;
  }
  Ref<PromiseCore> abandoned(this);
  work_list = &abandoned;
  while (abandoned) {
    const auto promise = std::exchange(abandoned, std::move(abandoned->next_abandoned_));
    promise->first_ = {};
    promise->others_.clear();
  }
  work_list = nullptr;
}

}  // namespace detail

Promise<> delay(Loop& loop, Duration duration, Location where) {
  const Resolver<> resolver;
  loop.set_timeout(
      duration, [resolver] { resolver.resolve(); }, where);
  return resolver.promise();
}

}  // namespace loopcore
