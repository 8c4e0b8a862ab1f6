#pragma once

#include <exception>
#include <optional>
#include <system_error>
#include <type_traits>
#include <utility>

namespace loopcore {

/// How a job or a promise came out: a value, or an exception.
template <class T>
class Result {
 public:
  struct Nothing {};
  using Value = std::conditional_t<std::is_void_v<T>, Nothing, T>;

  static Result success(Value value = {}) { return {std::move(value), nullptr}; }
  static Result failure(std::exception_ptr exception) { return {std::nullopt, std::move(exception)}; }

  /// What `function` returns or throws.
  template <class F>
  static Result of(F&& function) {
    try {
      if constexpr (std::is_void_v<T>) {
        function();
        return success();
      } else {
        return success(function());
      }
    } catch (...) {
      return failure(std::current_exception());
    }
  }

  bool ok() const { return value_.has_value(); }

  /// Throws the exception, if there is one.
  std::add_lvalue_reference_t<T> value() {
    if (!ok()) std::rethrow_exception(exception_);
    if constexpr (!std::is_void_v<T>) return *value_;
  }

  std::add_lvalue_reference_t<const T> value() const { return const_cast<Result*>(this)->value(); }

  const std::exception_ptr& exception() const { return exception_; }

  /// The code of a std::system_error, or none after a success. Throws any other exception.
  std::error_code error() const {
    try {
      if (!ok()) std::rethrow_exception(exception_);
      return {};
    } catch (const std::system_error& error) {
      return error.code();
    }
  }

 private:
  Result(std::optional<Value> value, std::exception_ptr exception)
      : value_(std::move(value)), exception_(std::move(exception)) {}

  std::optional<Value> value_;
  std::exception_ptr exception_;
};

}  // namespace loopcore
