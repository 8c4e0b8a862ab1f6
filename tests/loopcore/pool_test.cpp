#include <netdb.h>

#include <atomic>
#include <filesystem>

#include "loopcore/internal/thread_pool.hpp"
#include "tests/loopcore/fixture.hpp"
#include "tests/support/scratch_folder.hpp"

namespace loopcore {

struct Pool : LoopTest {
  /// Jobs that hold their threads until `released`.
  Ticket hold(int count, JobKind kind = "held") {
    Ticket last;
    while (count-- > 0)
      last = queue_work(loop, kind, [this] { wait_until([this] { return released.load(); }); }, {});
    return last;
  }

  template <class T>
  Result<T> result_of(const auto& start) {
    std::optional<Result<T>> result;
    start([&](Result<T> outcome) { result.emplace(std::move(outcome)); });
    loop.run();
    return result.value();
  }

  std::atomic<bool> released = false;
};

TEST(PoolSize, FollowsTheEnvironmentWithinLimits) {
  EXPECT_EQ(detail::pool_size_for(nullptr), 4);
  EXPECT_EQ(detail::pool_size_for(""), 4);
  EXPECT_EQ(detail::pool_size_for("many"), 4);
  EXPECT_EQ(detail::pool_size_for(" 12 "), 12);
  EXPECT_EQ(detail::pool_size_for("0"), 1);
  EXPECT_EQ(detail::pool_size_for("-3"), 1);
  EXPECT_EQ(detail::pool_size_for("99999999999999999999"), 1024);
}

TEST_F(Pool, WorkRunsElsewhereAndCallsBackInThePollPhase) {
  queue_work(
      loop, [] { return std::this_thread::get_id(); },
      [&](Result<std::thread::id> worker) {
        EXPECT_NE(worker.value(), std::this_thread::get_id());
        says_phase("done")();
      });
  loop.run();
  EXPECT_EQ(log, "done@poll");
}

TEST_F(Pool, ExceptionOfTheWorkReachesAPromise) {
  const Resolver<> resolver;
  queue_work(loop, throws("failed"), resolver);
  resolver.promise().catch_([&](const std::exception_ptr& exception) { say(message_of(exception)); });
  loop.run();
  EXPECT_EQ(log, "failed");
}

TEST_F(Pool, OnlyAQueuedJobCanBeCancelled) {
  const PoolStats before = pool_stats();
  const Ticket running = hold(4);
  const Ticket queued = queue_work(
      loop, [] { FAIL(); },
      [&](const Result<void>& result) {
        EXPECT_EQ(result.error(), std::errc::operation_canceled);
        released = true;
      });
  wait_until([] { return pool_stats().busy == 4; });
  EXPECT_EQ(pool_stats().queued, 1);
  EXPECT_EQ(loop.stats().depth(Queue::active_requests), 5);
  EXPECT_FALSE(running.cancel());
  EXPECT_TRUE(queued.cancel());
  EXPECT_FALSE(queued.cancel());
  loop.run();
  EXPECT_EQ(pool_stats().finished - before.finished, 4);
  EXPECT_EQ(pool_stats().cancelled - before.cancelled, 1);
  EXPECT_GT(pool_stats().total_run, before.total_run);
}

TEST_F(Pool, JobWhoseHandleIsGoneDoesNotCallBack) {
  {
    const Handle scoped = queue_work(
        loop, [] {}, says_phase("done"));
  }
  EXPECT_FALSE(loop.run());
  EXPECT_EQ(log, "");
}

TEST_F(Pool, SlowIoHoldsHalfTheThreadsAndOtherWorkPassesIt) {
  hold(6, JobKind("slow", true));
  wait_until([] { return pool_stats().busy >= 2; });
  queue_work(
      loop, [] {},
      [&](auto&&) {
        EXPECT_EQ(journal::pool().slow_io_running, 2);
        EXPECT_EQ(journal::pool().slow_io_queued, 4);
        EXPECT_NE(journal::pool().oldest_submitted_ns, 0);
        EXPECT_TRUE(journal::pool_jobs().waiting == (std::vector<loopscope::trace::JobCount>{{"slow", 4}}));
        released = true;
      });
  loop.run();
  EXPECT_EQ(journal::pool().oldest_submitted_ns, 0);
}

TEST(ManyLoops, ShareThePoolAndMayEndWithJobsOutstanding) {
  std::atomic<int> sum = 0;
  std::vector<std::jthread> threads(8);
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      Loop loop;
      for (int job = 0; job < 500; ++job)
        queue_work(
            loop, [job] { return job; }, [&](const Result<int>& result) { sum += result.value(); });
      loop.run();
      for (int job = 0; job < 100; ++job)
        queue_work(
            loop, [] {}, [&](auto&&) { ++sum; });
    });
  }
  threads.clear();
  EXPECT_EQ(sum, 8 * (499 * 500 / 2));
  EXPECT_EQ(pool_stats().queued + pool_stats().busy, 0);
}

TEST_F(Pool, FileOperationsDoWhatTheySay) {
  const loopscope::testing_support::ScratchFolder scratch;
  const std::string folder = scratch.path() / "made";
  const std::string first = folder + "/first";
  const std::string second = folder + "/second";
  const std::string data = std::string(10'000, 'x') + '\0';
  result_of<void>([&](auto done) { fs::make_directory(loop, folder, done); }).value();
  result_of<void>([&](auto done) { fs::write_file(loop, first, data + data, done); }).value();
  result_of<void>([&](auto done) { fs::write_file(loop, first, data, done); }).value();
  result_of<void>([&](auto done) { fs::append_file(loop, first, "tail", done); }).value();
  result_of<void>([&](auto done) { fs::rename(loop, first, second, done); }).value();
  EXPECT_EQ(result_of<std::string>([&](auto done) { fs::read_file(loop, second, done); }).value(),
            data + "tail");
  EXPECT_EQ(result_of<std::string>([&](auto done) { fs::read_part(loop, second, 10'002, 2, done); }).value(),
            "ai");
  EXPECT_EQ(result_of<fs::Status>([&](auto done) { fs::stat(loop, second, done); }).value().st_size, 10'005);
  EXPECT_EQ(
      result_of<std::vector<std::string>>([&](auto done) { fs::read_directory(loop, folder, done); }).value(),
      std::vector<std::string>{"second"});
  EXPECT_EQ(result_of<void>([&](auto done) { fs::remove(loop, second + '\0', done); }).error(),
            std::errc::invalid_argument);
  result_of<void>([&](auto done) { fs::remove(loop, second, done); }).value();

  const auto missing = result_of<std::string>([&](auto done) { fs::read_file(loop, second, done); });
  EXPECT_EQ(missing.error(), std::errc::no_such_file_or_directory);
  EXPECT_EQ(message_of(missing.exception()), "cannot open " + second + ": No such file or directory");
}

TEST_F(Pool, LookupGivesAddressesOrTheResolversError) {
  const auto lookup = [&](const char* host) {
    return result_of<std::vector<std::string>>([&](auto done) { dns::lookup(loop, host, done); });
  };
  // None of these sends a query.
  EXPECT_EQ(lookup("127.1").value(), std::vector<std::string>{"127.0.0.1"});
  EXPECT_EQ(lookup("0:0::1").value(), std::vector<std::string>{"::1"});
  EXPECT_EQ(lookup("").error(), std::error_code(EAI_NONAME, dns::error_category()));
}

}  // namespace loopcore
