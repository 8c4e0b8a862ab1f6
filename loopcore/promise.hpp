// Promises that take as many microtasks as JavaScript's do. They use the loop of the calling thread.
#pragma once

#include <coroutine>
#include <exception>
#include <stdexcept>
#include <type_traits>

#include "loopcore/loop.hpp"
#include "loopcore/promise_state.hpp"

namespace loopcore {

template <class T = void>
class Promise;

namespace detail {

template <class T>
struct Unwrapped {
  using type = T;
  static constexpr bool is_promise = false;
};

template <class T>
struct Unwrapped<Promise<T>> {
  using type = T;
  static constexpr bool is_promise = true;
};

template <class T>
class Coroutine;

/// Calls `function` with the value, if there is one, or else throws the exception.
template <class F, class T>
auto call_with(F& function, Result<T>& result) {
  if constexpr (std::is_void_v<T>) {
    result.value();
    return function();
  } else {
    return function(result.value());
  }
}

}  // namespace detail

/// Settles a promise. The first call decides, and later ones do nothing.
template <class T = void>
class Resolver {
 public:
  Resolver() : state_(new detail::PromiseState<T>) { state_->add_resolver(); }
  Resolver(const Resolver& other) : state_(other.state_) { state_->add_resolver(); }
  Resolver(Resolver&&) noexcept = default;
  Resolver& operator=(Resolver other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~Resolver() {
    if (state_) state_->drop_resolver();
  }

  Promise<T> promise() const { return Promise<T>(state_); }

  /// Lets a resolver stand as the callback of a job.
  void operator()(Result<T> result) const {
    if (state_->claim()) state_->settle(std::move(result));
  }

  void resolve(typename Result<T>::Value value = {}) const { (*this)(Result<T>::success(std::move(value))); }
  void reject(std::exception_ptr exception) const { (*this)(Result<T>::failure(std::move(exception))); }

  /// Follows another promise, which takes two more microtasks.
  void follow(Promise<T> leader, Location where = Location::current()) const {
    if (leader.state_.get() == state_.get())
      return reject(std::make_exception_ptr(std::logic_error("loopcore: a promise cannot wait for itself")));
    if (!state_->claim()) return;
    Loop::current().queue_microtask(
        [self = *this, from = std::move(leader.state_), where] {
          from->subscribe([self, from] { self.state_->settle(from->pass_on()); }, where);
        },
        where);
  }

 private:
  template <class>
  friend class Promise;

  /// Settles as `function` turns out: it may return a value or a promise, or throw.
  template <class F>
  void settle_by(F function, Location where) const {
    using Returned = std::invoke_result_t<F&>;
    auto outcome = Result<Returned>::of(function);
    if constexpr (!detail::Unwrapped<Returned>::is_promise) {
      (*this)(std::move(outcome));
    } else if (outcome.ok()) {
      follow(std::move(outcome.value()), where);
    } else {
      reject(outcome.exception());
    }
  }

  detail::Ref<detail::PromiseState<T>> state_;
};

/// Copies share one outcome. As the return type of a coroutine it makes an async function, which runs at
/// once up to its first co_await.
template <class T>
class Promise {
 public:
  using promise_type = detail::Coroutine<T>;

  static Promise resolved(typename Result<T>::Value value = {}) {
    const Resolver<T> resolver;
    resolver.resolve(std::move(value));
    return resolver.promise();
  }

  static Promise rejected(std::exception_ptr exception) {
    const Resolver<T> resolver;
    resolver.reject(std::move(exception));
    return resolver.promise();
  }

  bool is_settled() const { return state_->is_settled(); }

  /// `on_value` takes a T&, or nothing for void, and returns a value or a promise.
  template <class F>
  auto then(F on_value, Location where = Location::current()) const {
    using Returned = decltype(detail::call_with(on_value, state_->result()));
    return chain<typename detail::Unwrapped<Returned>::type>(
        [on_value = std::move(on_value), where](State& state, const auto& next) mutable {
          if (!state.result().ok()) return next.reject(state.exception());
          next.settle_by([&] { return detail::call_with(on_value, state.result()); }, where);
        },
        where);
  }

  /// `on_exception` takes a std::exception_ptr, and returns a T or a Promise<T>.
  template <class F>
  Promise catch_(F on_exception, Location where = Location::current()) const {
    return chain<T>(
        [on_exception = std::move(on_exception), where](State& state, const Resolver<T>& next) mutable {
          if (state.result().ok()) return next(state.pass_on());
          using Returned = decltype(on_exception(state.exception()));
          using Converted = std::conditional_t<detail::Unwrapped<Returned>::is_promise, Promise, T>;
          next.settle_by([&]() -> Converted { return on_exception(state.exception()); }, where);
        },
        where);
  }

  /// Passes the outcome on, after any promise that `on_settled` returns, unless that fails.
  template <class F>
  Promise finally(F on_settled, Location where = Location::current()) const {
    return chain<T>(
        [on_settled = std::move(on_settled), where](State& state, const Resolver<T>& next) mutable {
          const auto restore = [kept = Promise(detail::Ref(&state))](auto&...) {
            return kept.await_resume();
          };
          next.settle_by([&] { return promise_of(on_settled).then(restore, where); }, where);
        },
        where);
  }

  /// As in JavaScript, even a settled promise is awaited for one microtask.
  bool await_ready() const { return false; }

  void await_suspend(std::coroutine_handle<> coroutine, Location where = Location::current()) const {
    // The reaction owns the coroutine, so one that can never resume is destroyed.
    const auto destroy = [](void* frame) { std::coroutine_handle<>::from_address(frame).destroy(); };
    std::unique_ptr<void, decltype(destroy)> frame(coroutine.address(), destroy);
    detail::Ref(state_)->subscribe(
        [frame = std::move(frame)]() mutable { std::coroutine_handle<>::from_address(frame.release())(); },
        where);
  }

  T await_resume() const {
    Result<T> result = state_->pass_on();
    if constexpr (std::is_void_v<T>) {
      result.value();
    } else {
      return std::move(result.value());
    }
  }

 private:
  template <class>
  friend class Resolver;
  using State = detail::PromiseState<T>;

  explicit Promise(detail::Ref<State> state) : state_(std::move(state)) {}

  template <class Next, class F>
  Promise<Next> chain(F react, Location where) const {
    Resolver<Next> next;
    Promise<Next> chained = next.promise();
    state_->subscribe(
        [state = state_, next = std::move(next), react = std::move(react)]() mutable { react(*state, next); },
        where);
    return chained;
  }

  template <class F>
  static auto promise_of(F& function) {
    if constexpr (detail::Unwrapped<decltype(function())>::is_promise) {
      return function();
    } else {
      function();
      return Promise<std::void_t<F>>::resolved();
    }
  }

  detail::Ref<State> state_;
};

namespace detail {

template <class T>
class CoroutineBase : public Recycled {
 public:
  Promise<T> get_return_object() const { return resolver_.promise(); }
  std::suspend_never initial_suspend() const noexcept { return {}; }
  std::suspend_never final_suspend() const noexcept { return {}; }
  void unhandled_exception() const { resolver_.reject(std::current_exception()); }

 protected:
  CoroutineBase() = default;
  Resolver<T> resolver_;
};

template <class T>
class Coroutine : public CoroutineBase<T> {
 public:
  Coroutine() = default;
  void return_value(T value) const { this->resolver_.resolve(std::move(value)); }
  void return_value(Promise<T> leader, Location where = Location::current()) const {
    this->resolver_.follow(std::move(leader), where);
  }
};

template <>
class Coroutine<void> : public CoroutineBase<void> {
 public:
  Coroutine() = default;
  void return_void() const { resolver_.resolve(); }
};

}  // namespace detail

/// Resolves in the timers phase.
Promise<> delay(Loop& loop, Duration duration, Location where = Location::current());

}  // namespace loopcore
