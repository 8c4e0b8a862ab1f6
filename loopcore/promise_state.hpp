// What a Promise and its Resolvers share.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <vector>

#include "loopcore/handle.hpp"
#include "loopcore/result.hpp"

namespace loopcore::detail {

class PromiseCore : public Counted {
 public:
  /// Queues `reaction` as a microtask once the promise has settled.
  void subscribe(Callback reaction, Location where);
  /// True for the first caller alone, who decides the outcome.
  bool claim() { return !std::exchange(claimed_, true); }
  bool is_settled() const { return settled_; }
  bool is_handled() const { return handled_; }
  virtual std::exception_ptr exception() const = 0;

  void add_resolver() { ++resolvers_; }
  /// With the last one goes all hope of settling, so whatever waits is dropped.
  void drop_resolver();

 protected:
  void announce_settled();

 private:
  struct Reaction {
    Callback callback;
    Location where;
  };

  Reaction first_;  ///< most promises have just one
  std::vector<Reaction> others_;
  Ref<PromiseCore> next_abandoned_;
  std::uint32_t resolvers_ = 0;
  bool claimed_ = false;
  bool settled_ = false;
  bool handled_ = false;
};

template <class T>
class PromiseState final : public PromiseCore {
 public:
  void settle(Result<T> result) {
    result_.emplace(std::move(result));
    announce_settled();
  }

  Result<T>& result() { return *result_; }
  std::exception_ptr exception() const override { return result_->exception(); }

  /// A copy, or the result itself if its value cannot be copied.
  Result<T> pass_on() {
    if constexpr (std::is_copy_constructible_v<typename Result<T>::Value>) {
      return *result_;
    } else {
      return result_->ok() ? std::move(*result_) : Result<T>::failure(exception());
    }
  }

 private:
  std::optional<Result<T>> result_;
};

}  // namespace loopcore::detail
