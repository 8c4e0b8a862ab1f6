// Reads a real libuv: the one in this process.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <uv.h>

#include <latch>

#include "probes/process/live/live_process.hpp"
#include "probes/runtimes/known.hpp"
#include "probes/runtimes/libuv/layout.h"

namespace loopscope::probes {
namespace {

using trace::Phase;

TEST(LibuvLayout, AgreesWithTheHeader) {
  const std::vector<std::pair<std::size_t, std::size_t>> pairs{
      {LOOP_ACTIVE_HANDLES, offsetof(uv_loop_t, active_handles)},
      {LOOP_HANDLE_QUEUE, offsetof(uv_loop_t, handle_queue)},
      {LOOP_ACTIVE_REQUESTS, offsetof(uv_loop_t, active_reqs)},
      {LOOP_INTERNAL_FIELDS, offsetof(uv_loop_t, internal_fields)},
      {LOOP_BACKEND_FD, offsetof(uv_loop_t, backend_fd)},
      {LOOP_PENDING_QUEUE, offsetof(uv_loop_t, pending_queue)},
      {LOOP_WATCHER_QUEUE, offsetof(uv_loop_t, watcher_queue)},
      {LOOP_FINISHED_JOBS, offsetof(uv_loop_t, wq)},
      {LOOP_POOL_WAKEUP, offsetof(uv_loop_t, wq_async)},
      {LOOP_CLOSING_HANDLES, offsetof(uv_loop_t, closing_handles)},
      {LOOP_EARLIEST_TIMER, offsetof(uv_loop_t, timer_heap.min)},
      {LOOP_TIMER_COUNT, offsetof(uv_loop_t, timer_heap.nelts)},
      {LOOP_TIME_MS, offsetof(uv_loop_t, time)},
      {LOOP_SIZE, sizeof(uv_loop_t)},
      {HANDLE_LOOP, offsetof(uv_handle_t, loop)},
      {HANDLE_TYPE, offsetof(uv_handle_t, type)},
      {HANDLE_CLOSE_CALLBACK, offsetof(uv_handle_t, close_cb)},
      {HANDLE_QUEUE_NODE, offsetof(uv_handle_t, handle_queue)},
      {HANDLE_NEXT_CLOSING, offsetof(uv_handle_t, next_closing)},
      {HANDLE_FLAGS, offsetof(uv_handle_t, flags)},
      {HANDLE_CALLBACK, offsetof(uv_timer_t, timer_cb)},
      {HANDLE_CALLBACK, offsetof(uv_check_t, check_cb)},
      {HANDLE_TYPE_ASYNC, UV_ASYNC},
      {HANDLE_TYPE_CHECK, UV_CHECK},
      {TIMER_DUE_MS, offsetof(uv_timer_t, timeout)},
      {TIMER_REPEAT_MS, offsetof(uv_timer_t, repeat)},
      {STREAM_FD, offsetof(uv_stream_t, io_watcher.fd)},
      {STREAM_CONNECTION_CALLBACK, offsetof(uv_stream_t, connection_cb)},
      {UDP_FD, offsetof(uv_udp_t, io_watcher.fd)},
      {POLL_FD, offsetof(uv_poll_t, io_watcher.fd)},
      {PROCESS_PID, offsetof(uv_process_t, pid)},
      {SIGNAL_NUMBER, offsetof(uv_signal_t, signum)},
      {FS_EVENT_PATH, offsetof(uv_fs_event_t, path)},
      {FS_POLL_CONTEXT, offsetof(uv_fs_poll_t, poll_ctx)},
      {WATCHER_FD, offsetof(uv__io_t, fd)},
      {REQUEST_TYPE, offsetof(uv_req_t, type)},
      {REQUEST_LOOP, offsetof(uv_work_t, loop)},
      {REQUEST_LOOP, offsetof(uv_getaddrinfo_t, loop)},
      {REQUEST_LOOP, offsetof(uv_random_t, loop)},
      {FS_OPERATION, offsetof(uv_fs_t, fs_type)},
      {FS_LOOP, offsetof(uv_fs_t, loop)},
      {WORK_CALLBACK, offsetof(uv_work_t, work_cb)},
      {ITEM_IN_WORK, offsetof(uv_work_t, work_req)},
      {ITEM_IN_FS, offsetof(uv_fs_t, work_req)},
      {ITEM_IN_DNS, offsetof(uv_getaddrinfo_t, work_req)},
      {ITEM_IN_DNS, offsetof(uv_getnameinfo_t, work_req)},
      {ITEM_IN_RANDOM, offsetof(uv_random_t, work_req)},
      {ITEM_LOOP, offsetof(uv__work, loop)},
      {ITEM_QUEUE_NODE, offsetof(uv__work, wq)},
      {REQUEST_FS, UV_FS},
      {REQUEST_RANDOM, UV_RANDOM}};
  for (std::size_t row = 0; row < pairs.size(); ++row)
    EXPECT_EQ(pairs[row].first, pairs[row].second) << "row " << row;
}

class OwnLibuv : public ::testing::Test {
 public:
  OwnLibuv() {
    uv_loop_init(&loop_);
    loop_.data = this;
  }
  ~OwnLibuv() override { uv_loop_close(&loop_); }

  template <typename Handle>
  static void note_phase_and_close(Handle* handle) {
    note_phase(handle);
    uv_close(reinterpret_cast<uv_handle_t*>(handle), note_phase);
  }
  template <typename Handle>
  static void note_phase(Handle* handle) {
    auto& test = *static_cast<OwnLibuv*>(handle->loop->data);
    const auto reader = test.runtime_->find_loop(::gettid());
    test.phases_.push_back(reader ? reader->place().phase : std::nullopt);
  }

 protected:
  uv_loop_t loop_{};
  std::unique_ptr<Runtime> runtime_ = recognise(std::make_shared<LiveProcess>(::getpid()));
  std::vector<std::optional<Phase>> phases_;
};

TEST_F(OwnLibuv, TheStackTellsTheLoopAndItsPhase) {
  uv_timer_t timer;
  uv_idle_t idle;
  uv_check_t check;
  uv_timer_init(&loop_, &timer);
  uv_idle_init(&loop_, &idle);
  uv_check_init(&loop_, &check);
  uv_timer_start(&timer, note_phase_and_close, 0, 0);
  uv_idle_start(&idle, note_phase_and_close);
  uv_check_start(&check, note_phase_and_close);
  uv_run(&loop_, UV_RUN_DEFAULT);
  EXPECT_THAT(phases_, ::testing::ElementsAre(Phase::timers, Phase::idle, Phase::check, Phase::close,
                                              Phase::close, Phase::close));
}

TEST_F(OwnLibuv, ThePoolShowsWhatWaitsAndSinceWhen) {
  constexpr int threads = 4;
  struct Gate {
    std::latch running{threads};
    std::latch open{1};
  } gate;
  std::array<uv_work_t, threads> blockers{};
  for (uv_work_t& blocker : blockers) {
    blocker.data = &gate;
    const auto block = [](uv_work_t* work) {
      static_cast<Gate*>(work->data)->running.count_down();
      static_cast<Gate*>(work->data)->open.wait();
    };
    uv_queue_work(&loop_, &blocker, block, nullptr);
  }
  gate.running.wait();
  std::array<uv_fs_t, 3> files{};
  uv_fs_stat(&loop_, files.data(), "/", uv_fs_req_cleanup);
  uv_fs_stat(&loop_, &files[1], "/", uv_fs_req_cleanup);
  uv_fs_realpath(&loop_, &files[2], "/", uv_fs_req_cleanup);

  using namespace std::chrono_literals;
  const auto first = runtime_->read_pool(Clock::now());
  const auto later = runtime_->read_pool(Clock::now() + 1min);
  gate.open.count_down();
  uv_run(&loop_, UV_RUN_DEFAULT);

  ASSERT_TRUE(first && later);
  EXPECT_EQ(first->size, threads);
  EXPECT_EQ(first->busy, threads);
  EXPECT_EQ(first->queued, files.size());
  EXPECT_EQ(first->waiting, (std::vector<trace::JobCount>{{"fs.realpath", 1}, {"fs.stat", 2}}));
  EXPECT_EQ(first->oldest_wait, 0s);
  EXPECT_GE(later->oldest_wait, 1min);
}

}  // namespace
}  // namespace loopscope::probes
