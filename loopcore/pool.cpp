// The loop's side of a job.
#include "loopcore/pool.hpp"

#include <sys/eventfd.h>

#include "loopcore/internal/core.hpp"
#include "loopcore/internal/thread_pool.hpp"

namespace loopcore {
namespace detail {

Ticket Job::submit(Loop& loop) {
  ThreadPool::instance().start();
  mailbox = &Mailbox::of(loop.core());
  open(loop.core());
  set_active(true);
  add(core().depth(Queue::active_requests));
  ThreadPool::instance().submit(*this);
  return Ticket(this);
}

bool Job::cancel() { return ThreadPool::instance().cancel(*this); }

void Job::close() {
  unwanted_ = true;
  cancel();
}

void Job::finish(bool calls_back) {
  Core& loop = core();
  add(loop.depth(Queue::active_requests), -1);
  const auto share = leave_loop();
  const auto deliver = [&] {
    mark_job_callback(word_of(this));
    const AtExit end([this] {
      drop_functions();
      mark_job_callback_end();
    });
    if (calls_back && !unwanted_) call_back();
  };
  if (calls_back) {
    loop.run_callback(where, deliver);
  } else {
    deliver();
  }
}

std::exception_ptr Job::cancellation() {
  return std::make_exception_ptr(std::system_error(std::make_error_code(std::errc::operation_canceled)));
}

Mailbox& Mailbox::of(Core& core) {
  if (!core.mailbox) {
    const Ref mailbox(new Mailbox);
    mailbox->event_fd =
        std::make_shared<Fd>(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd"));
    mailbox->attach(core, mailbox->event_fd->get(), EPOLLIN | EPOLLET);
    mailbox->set_referenced(false);
    core.mailbox = mailbox.get();
  }
  return *core.mailbox;
}

void Mailbox::notify() const { eventfd_write(event_fd->get(), 1); }

void Mailbox::on_ready(std::uint32_t /*events*/) {
  ThreadPool::instance().collect(*this, collected_);
  while (!collected_.empty() && core().may_run_more()) collected_.pop_front().finish(true);
  if (!collected_.empty()) notify();
}

void Mailbox::on_closed() {
  Core::current().mailbox = nullptr;
  ThreadPool::instance().recall(*this, collected_);
  while (!collected_.empty()) collected_.pop_front().finish(false);
}

}  // namespace detail

PoolStats pool_stats() { return detail::ThreadPool::instance().stats(); }

detail::PoolStatus journal::pool() { return detail::ThreadPool::instance().status(); }

journal::PoolJobs journal::pool_jobs() { return detail::ThreadPool::instance().jobs(); }

}  // namespace loopcore
