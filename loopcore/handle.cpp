#include "loopcore/handle.hpp"

#include <stdexcept>

#include "loopcore/internal/core.hpp"

namespace loopcore {
namespace detail {

void Counted::release() {
  if (--owners_ == 0) delete this;
}

void Resource::open(Core& core) {
  core_ = &core;
  retain();
}

Ref<Resource> Resource::leave_loop() {
  set_active(false);
  core_ = nullptr;
  Ref<Resource> share(this);
  release();
  return share;
}

bool Resource::cancel() {
  close();
  return true;
}

void Resource::set_state(bool active, bool referenced) {
  if (!is_open()) return;
  add(core_->status().referenced, int{active && referenced} - int{active_ && referenced_});
  active_ = active;
  referenced_ = referenced;
}

}  // namespace detail

void Ticket::unref() const {
  if (resource_) resource_->set_referenced(false);
}

void Ticket::ref() const {
  if (resource_) resource_->set_referenced(true);
}

Handle& Handle::operator=(Handle&& other) noexcept {
  if (this == &other) return *this;
  const Handle old(std::move(*this));
  resource_ = std::move(other.resource_);
  return *this;
}

void Handle::close() {
  // Closing drops the callbacks, which may own this handle.
  const auto resource = std::move(resource_);
  if (resource && resource->is_open()) resource->close();
}

void Handle::close(Callback on_closed, Location where) {
  detail::Core::current().schedule(detail::TaskKind::closing, std::move(on_closed), where);
  close();
}

void Handle::unref() {
  if (resource_) resource_->set_referenced(false);
}

void Handle::ref() {
  if (resource_) resource_->set_referenced(true);
}

detail::Resource& Handle::resource() const {
  if (!is_open()) throw std::logic_error("loopcore: the handle is closed; check is_open() first");
  return *resource_;
}

}  // namespace loopcore
