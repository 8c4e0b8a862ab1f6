#include "loopcore/loop.hpp"

#include "loopcore/internal/core.hpp"

namespace loopcore {

using detail::TaskKind;

Loop::Loop(LoopOptions options) : core_(std::make_unique<detail::Core>(*this, options)) {}

Loop::~Loop() { core_->close_everything(); }

Loop& Loop::current() { return detail::Core::current().loop(); }

bool Loop::run(RunMode mode) { return core_->run(mode); }

void Loop::stop() { core_->stop(); }

bool Loop::is_alive() const { return core_->is_alive(); }

void Loop::on_uncaught(Function<void(std::exception_ptr)> handler) { core_->on_uncaught(std::move(handler)); }

Ticket Loop::set_timeout(Duration delay, Callback callback, Location where) {
  return Ticket(core_->schedule(TaskKind::timeout, std::move(callback), where, delay));
}

Ticket Loop::set_interval(Duration period, Callback callback, Location where) {
  return Ticket(core_->schedule(TaskKind::interval, std::move(callback), where, period));
}

Ticket Loop::set_immediate(Callback callback, Location where) {
  return Ticket(core_->schedule(TaskKind::immediate, std::move(callback), where));
}

void Loop::next_tick(Callback callback, Location where) {
  core_->queue_job(Queue::next_tick, std::move(callback), where);
}

void Loop::queue_microtask(Callback callback, Location where) {
  core_->queue_job(Queue::microtask, std::move(callback), where);
}

Handle Loop::on_idle(Callback callback, Location where) {
  return Handle(core_->schedule(TaskKind::idle, std::move(callback), where));
}

Handle Loop::on_prepare(Callback callback, Location where) {
  return Handle(core_->schedule(TaskKind::prepare, std::move(callback), where));
}

Handle Loop::on_check(Callback callback, Location where) {
  return Handle(core_->schedule(TaskKind::check, std::move(callback), where));
}

Phase Loop::phase() const { return core_->status().phase; }

LoopStats Loop::stats() const { return core_->stats(); }

}  // namespace loopcore
