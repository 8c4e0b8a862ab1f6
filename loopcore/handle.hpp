// The two ways to hold something that is registered with a loop. Both belong to the loop's thread, and
// both may outlive the loop.
#pragma once

#include <cstdint>
#include <utility>

#include "loopcore/function.hpp"

namespace loopcore {
namespace detail {

class Core;

class Counted : public Recycled {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  virtual ~Counted() = default;

  void retain() { ++owners_; }
  void release();

 private:
  std::uint32_t owners_ = 0;
};

/// Shares a Counted within one thread.
template <class T>
class Ref {
 public:
  Ref() = default;
  explicit Ref(T* object) : object_(object) {
    if (object_) object_->retain();
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->release();
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

/// Anything that is registered with a loop. The loop shares in it from open() to close().
class Resource : public Counted {
 public:
  bool is_open() const { return core_ != nullptr; }
  Core& core() const { return *core_; }
  void set_referenced(bool referenced) { set_state(active_, referenced); }
  virtual void close() = 0;
  virtual bool cancel();

 protected:
  void open(Core& core);
  /// Returns the loop's share, which may be the last.
  [[nodiscard]] Ref<Resource> leave_loop();
  /// The loop stays alive for a resource that is both active and referenced.
  void set_active(bool active) { set_state(active, referenced_); }

 private:
  void set_state(bool active, bool referenced);

  bool active_ = false;
  bool referenced_ = true;
  Core* core_ = nullptr;
};

}  // namespace detail

/// Names a timer, an immediate or a job, which runs whether or not its ticket is kept.
class Ticket {
 public:
  Ticket() = default;
  explicit Ticket(detail::Resource* resource) : resource_(resource) {}

  /// Its callback is still to come.
  bool is_pending() const { return resource_ && resource_->is_open(); }
  /// False when it is too late. The callback of a cancelled job gets std::errc::operation_canceled.
  bool cancel() const { return is_pending() && resource_->cancel(); }
  /// The loop may end without waiting for it.
  void unref() const;
  void ref() const;

 private:
  friend class Handle;
  detail::Ref<detail::Resource> resource_;
};

/// Owns a registration. Once the handle is destroyed, none of its callbacks starts. It may be destroyed
/// from inside one of them.
class [[nodiscard]] Handle {
 public:
  Handle() = default;
  explicit Handle(detail::Resource* resource) : resource_(resource) {}
  /// Ties a timer, an immediate or a job to a scope.
  Handle(Ticket ticket) : resource_(std::move(ticket.resource_)) {}
  Handle(Handle&&) noexcept = default;
  Handle& operator=(Handle&& other) noexcept;
  ~Handle() { close(); }

  bool is_open() const { return resource_ && resource_->is_open(); }
  void close();
  /// Closes now, and calls back in the close phase.
  void close(Callback on_closed, Location where = Location::current());
  /// Leaves it open for as long as the loop lives.
  void detach() { resource_ = {}; }
  /// The loop may end without waiting for it.
  void unref();
  void ref();

 protected:
  detail::Resource* get() const { return resource_.get(); }
  /// Throws std::logic_error once closed.
  detail::Resource& resource() const;

 private:
  detail::Ref<detail::Resource> resource_;
};

}  // namespace loopcore
