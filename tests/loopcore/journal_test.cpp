#include "loopcore/journal.hpp"

#include <algorithm>
#include <atomic>

#include "loopcore/internal/markers.hpp"
#include "loopcore/internal/stamps.hpp"
#include "tests/loopcore/fixture.hpp"

namespace loopcore {

using journal::Marker;

struct Journal : LoopTest {
  Journal() { EXPECT_TRUE(journal::start()); }
  ~Journal() override { journal::stop(); }

  static std::string spell(const journal::Batch& batch) {
    constexpr std::array names{"run",  "phase", "polled",  "timer",     "depth", "(",
                               ")",    "drain", "drained", "submit",    "start", "finish",
                               "job(", ")job",  "made",    "destroyed", "origin"};
    std::string text;
    for (const journal::Record& record : batch.records) {
      if (record.marker == Marker::depth) continue;
      text += text.empty() ? "" : " ";
      text += record.marker == Marker::phase ? name_of(static_cast<Phase>(record.first))
                                             : names.at(static_cast<std::size_t>(record.marker));
    }
    return text;
  }
};

TEST_F(Journal, TellsWhatALoopDidEvenAfterItsThreadHasEnded) {
  pid_t tid = 0;
  const int line = __LINE__ + 4;
  std::thread([&] {
    tid = gettid();
    Loop own;
    own.set_immediate([&] { own.next_tick([] {}); });
    own.run();
  }).join();
  const auto batches = journal::drain();
  ASSERT_EQ(batches.size(), 1);
  EXPECT_EQ(batches[0].tid, tid);
  EXPECT_EQ(spell(batches[0]), "made run startup idle poll polled check ( drain drained ) outside destroyed");
  const auto callback = std::ranges::find(batches[0].records, Marker::callback, &journal::Record::marker);
  EXPECT_EQ(callback->first, line);
  EXPECT_EQ(journal::text_of(callback->second), __FILE__);
  EXPECT_TRUE(std::ranges::is_sorted(batches[0].records, {}, &journal::Record::time_ns));
  EXPECT_TRUE(journal::drain().empty());
}

TEST_F(Journal, GivesEachRecordTheTimeOfTheSystemsClock) {
  // The clock may be slewed by 500 parts in a million between two drains.
  constexpr std::uint64_t tolerance_ns = 100'000;
  for (int round = 0; round < 20; ++round) {
    std::vector<std::uint64_t> times{detail::now_ns()};
    for (int marker = 0; marker < 5; ++marker) {
      while (detail::now_ns() < times.back() + 3 * tolerance_ns) continue;
      times.push_back(detail::now_ns());
      detail::mark_polled();
      times.push_back(detail::now_ns());
    }
    const auto records = journal::drain().at(0).records;
    ASSERT_EQ(records.size(), 5);
    for (std::size_t index = 0; index < records.size(); ++index) {
      EXPECT_GE(records[index].time_ns, times[2 * index + 1] - tolerance_ns);
      EXPECT_LE(records[index].time_ns, times[2 * index + 2] + tolerance_ns);
    }
  }
}

TEST(StampScale, KeepsAStampsTimeForOneMoreDrainAndNeverLeavesItsAnchors) {
  detail::StampScale scale;
  scale.extend({1000, 100});
  scale.extend({3000, 200});
  EXPECT_EQ(scale.time_of(2000), 150);
  scale.extend({4000, 400});
  EXPECT_EQ(scale.time_of(2000), 150);
  EXPECT_EQ(scale.time_of(3500), 300);
  EXPECT_EQ(scale.time_of(5), 100);
  EXPECT_EQ(scale.time_of(9000), 400);
  // A suspend can reset the counter.
  scale.extend({50, 500});
  EXPECT_GE(scale.time_of(40), 200);
  EXPECT_LE(scale.time_of(40), 500);
}

TEST_F(Journal, FollowsAJobAcrossThreadsAndPairsMarkersWhenItThrows) {
  const auto before = pool_stats().finished;
  fs::stat(loop, "/", throws("done"));
  wait_until([&] { return pool_stats().finished > before; });
  EXPECT_EQ(run_to_exception(), "done");
  auto batches = journal::drain();
  ASSERT_EQ(batches.size(), 2);
  if (batches[0].tid != gettid()) std::swap(batches[0], batches[1]);
  EXPECT_EQ(spell(batches[0]), "submit run startup idle poll_wait polled ( job( )job ) outside");
  EXPECT_EQ(spell(batches[1]), "start finish");
  EXPECT_EQ(batches[0].records[0].first, batches[1].records[0].first);
  EXPECT_EQ(journal::text_of(batches[0].records[0].third), "fs.stat");
}

TEST_F(Journal, CountsWhatAFullRingDropsAndThenGoesOn) {
  EXPECT_FALSE(journal::start());
  loop.run();
  journal::drain();
  for (std::size_t run = 0; run < journal::ring_capacity / 2 + 5; ++run) loop.run();
  const auto full = journal::drain().at(0);
  EXPECT_EQ(full.records.size(), journal::ring_capacity);
  EXPECT_EQ(full.dropped, 10);
  loop.run();
  journal::stop();
  loop.run();
  const auto after = journal::drain().at(0);
  EXPECT_EQ(spell(after), "run outside");
  EXPECT_EQ(after.dropped, 0);
}

TEST_F(Journal, WatchdogSeesWhatAStarvedLoopRuns) {
  std::atomic<bool> seen = false;
  const int line = __LINE__ + 1;
  loop.set_immediate([] {});
  Handle idle = loop.on_idle([] {});
  Callback again = [&] { seen ? idle.close() : loop.queue_microtask([&] { again(); }); };
  const std::jthread watchdog([&, tid = gettid()] {
    journal::LoopView view;
    wait_until([&] {
      journal::drain();
      view = journal::loops().at(0);
      return view.status.microtasks_run > 100 && view.running;
    });
    seen = true;
    EXPECT_EQ(view.status.tid, tid);
    EXPECT_TRUE(view.status.in_microtask);
    EXPECT_EQ(view.status.iterations, 0);
    EXPECT_EQ(view.immediate.value().line(), line);
    EXPECT_EQ(view.idle.value().line(), line + 1);
    EXPECT_EQ(view.running.value().line(), line + 2);
  });
  again();
  loop.run();
  EXPECT_FALSE(journal::loops().at(0).running);
}

}  // namespace loopcore
