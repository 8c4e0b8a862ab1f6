// Callbacks, and the places in the source that name them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <source_location>
#include <type_traits>
#include <utility>

#ifndef __cpp_lib_source_location
#include <experimental/source_location>
#endif

namespace loopcore {

#ifdef __cpp_lib_source_location
using Location = std::source_location;
#else
// Lets tools that are built on Clang 14 parse these headers.
using Location = std::experimental::source_location;
#endif

namespace detail {

/// The thread's loop keeps small blocks for reuse, so a steady iteration never reaches the heap.
void* allocate(std::size_t size);
void deallocate(void* block, std::size_t size) noexcept;

struct Recycled {
  static void* operator new(std::size_t size) { return allocate(size); }
  static void operator delete(void* block, std::size_t size) { deallocate(block, size); }
  static void* operator new(std::size_t size, std::align_val_t align) { return ::operator new(size, align); }
  static void operator delete(void* block, std::align_val_t align) { ::operator delete(block, align); }
};

}  // namespace detail

template <class Signature>
class Function;

/// Like std::function, but it also holds what cannot be copied, such as a lambda that owns a handle.
template <class... Args>
class Function<void(Args...)> {
 public:
  Function() = default;

  template <class F>
  requires(!std::same_as<F, Function> && std::invocable<F&, Args...>) Function(F callable) {
    // NOLINTNEXTLINE(misc-redundant-expression): only for some F
    if constexpr (sizeof(F) <= capacity && alignof(F) <= alignof(void*) &&
                  std::is_nothrow_move_constructible_v<F>) {
      emplace(std::move(callable));
    } else {
      // NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is the caller's
      emplace([box = std::make_unique<Box<F>>(std::move(callable))](Args... args) {
        static_cast<void>(box->callable(std::forward<Args>(args)...));
      });
    }
  }

  Function(Function&& other) noexcept { take(other); }

  Function& operator=(Function&& other) noexcept {
    if (this == &other) return *this;
    // The old callable goes last, because its destructor may come back to this object.
    const Function old(std::move(*this));
    take(other);
    return *this;
  }

  ~Function() {
    if (type_ && type_->destroy) type_->destroy(storage_);
  }

  explicit operator bool() const { return type_ != nullptr; }
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is the caller's
  void operator()(Args... args) { type_->call(storage_, std::forward<Args>(args)...); }

 private:
  static constexpr std::size_t capacity = 32;

  /// The last two are null for a trivially copyable type.
  struct Type {
    void (*call)(void*, Args&&...);
    void (*relocate)(void* from, void* to);
    void (*destroy)(void*);
  };

  template <class F>
  struct Box : detail::Recycled {
    explicit Box(F&& boxed) : callable(std::move(boxed)) {}
    F callable;
  };

  template <class F>
  static void call(void* self, Args&&... args) {
    static_cast<void>((*static_cast<F*>(self))(std::forward<Args>(args)...));
  }

  template <class F>
  static void relocate(void* from, void* to) {
    ::new (to) F(std::move(*static_cast<F*>(from)));
    destroy<F>(from);
  }

  template <class F>
  static void destroy(void* self) {
    static_cast<F*>(self)->~F();
  }

  template <class F>
  void emplace(F callable) {
    constexpr bool trivial = std::is_trivially_copyable_v<F>;
    static constexpr Type type{call<F>, trivial ? nullptr : relocate<F>, trivial ? nullptr : destroy<F>};
    ::new (static_cast<void*>(storage_)) F(std::move(callable));
    type_ = &type;
  }

  void take(Function& other) noexcept {
    type_ = std::exchange(other.type_, nullptr);
    if (type_ && type_->relocate) {
      type_->relocate(other.storage_, storage_);
    } else {
      std::memcpy(storage_, other.storage_, capacity);
    }
  }

  const Type* type_ = nullptr;
  alignas(void*) std::byte storage_[capacity]{};
};

using Callback = Function<void()>;

}  // namespace loopcore
