#include <gtest/gtest.h>

#include "tests/support/event_list.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;
using testing_support::EventList;

constexpr std::int32_t first_thread = 100;

EventList pool_of(std::uint32_t size) {
  EventList list;
  list.on(0, PoolSampled{size});
  return list;
}

/// Submits `jobs` at once and runs them `threads` at a time.
void run_batch(EventList& list, const JobSubmitted& kind, int jobs, int threads, Duration each) {
  for (int job = 0; job < jobs; ++job) list.add(JobSubmitted{JobId(job), kind.kind, kind.slow_io});
  for (int first = 0; first < jobs; first += threads) {
    for (int i = 0; i < threads; ++i) list.on(first_thread + i, JobStarted{JobId(first + i)});
    list.pass(each).on(0, Heartbeat{});
    for (int i = 0; i < threads; ++i)
      list.on(first_thread + i, JobFinished{}).add(JobCallbackBegan{JobId(first + i)});
  }
}

PoolEvidence evidence_of(const Finding& finding) { return finding.pool.value_or(PoolEvidence{}); }

TEST(Pool, TimesJobsByKind) {
  EventList list = pool_of(4);
  for (int i = 0; i < 2; ++i) {
    list.add(JobSubmitted{1, "fs.stat"}).pass(1ms).on(first_thread, JobStarted{1}).pass(2ms);
    list.on(first_thread, JobFinished{}).pass(3ms).add(JobCallbackBegan{1});
  }
  list.add(JobSubmitted{1, "fs.stat"}).add(JobCallbackBegan{1});
  list.on(first_thread, JobStarted{9}).pass(5ms).on(first_thread, JobFinished{}).add(JobCallbackBegan{9});
  const PoolReport pool = list.analyse().pools.at(0);
  const WorkReport& work = pool.work.at("fs.stat");
  EXPECT_EQ(work.count, 3U);
  EXPECT_EQ(work.cancelled, 1U);
  EXPECT_EQ(work.wait.total, 2ms);
  EXPECT_EQ(work.run.total, 4ms);
  EXPECT_EQ(work.delivery.total, 6ms);
  EXPECT_EQ(pool.work.at("unknown").run.total, 5ms);
  EXPECT_EQ(pool.max_busy, 1U);
  EXPECT_EQ(pool.saturated, 0ms);
}

TEST(Pool, ABacklogIsOneFinding) {
  EventList list = pool_of(4);
  run_batch(list.pass(1s), {0, "crypto.pbkdf2"}, 16, 4, 120ms);
  const Report report = list.end().analyse();
  ASSERT_EQ(report.findings.size(), 1U);
  const Finding& finding = report.findings[0];
  EXPECT_EQ(finding.start, 1s);
  EXPECT_EQ(finding.duration, 360ms);
  EXPECT_FALSE(finding.ongoing);
  EXPECT_EQ(
      finding.summary,
      "Up to 16 jobs (16 crypto.pbkdf2) waited for a pool thread, the longest for 360 ms: all 4 threads were "
      "busy with crypto.pbkdf2.");
  EXPECT_EQ(list.heard.at(0).time, 1120ms);
  EXPECT_EQ(report.pools.at(0).saturated, 360ms);
}

TEST(Pool, SustainedLoadDoesNotFlap) {
  EventList list = pool_of(2);
  for (int i = 0; i < 5; ++i) run_batch(list, {0, "zlib"}, 20, 2, 20ms);
  EXPECT_EQ(list.analyse().findings.size(), 1U);
  run_batch(list.pass(1s), {0, "zlib"}, 20, 2, 20ms);
  EXPECT_EQ(list.analyse().findings.size(), 2U);
}

TEST(Pool, TimeBetweenQuickJobsCountsAsBusy) {
  EventList list = pool_of(2);
  for (JobId job = 0; job < 200; ++job) list.add(JobSubmitted{job, "fs.stat"});
  for (JobId job = 0; job < 200; ++job) {
    const auto thread = first_thread + static_cast<std::int32_t>(job % 2);
    list.on(thread, JobStarted{job}).pass(500us).on(thread, JobFinished{}).pass(500us);
  }
  EXPECT_EQ(list.analyse().findings.size(), 1U);
}

TEST(Pool, LookupsSaturateAtHalfTheThreads) {
  EventList list = pool_of(5);
  run_batch(list, {0, "dns.lookup", true}, 9, 3, 200ms);
  const Finding finding = list.analyse().findings.at(0);
  EXPECT_TRUE(evidence_of(finding).slow_io_limit);
  EXPECT_NE(finding.summary.find("only 3 of the 5"), std::string::npos);
}

TEST(Pool, WaitingBesideIdleThreadsIsNotSaturation) {
  EventList list = pool_of(4);
  run_batch(list, {0, "fs.read"}, 8, 2, 1s);
  run_batch(list, {0, "fs.read"}, 8, 4, 50ms);
  list.add(JobSubmitted{99, "fs.read"}).pass(1s);
  run_batch(list, {0, "fs.read"}, 4, 4, 5ms);
  EXPECT_TRUE(list.end().analyse().findings.empty());
}

TEST(Pool, SamplesDoNotDisturbExactCounts) {
  EventList list = pool_of(4);
  list.add(JobSubmitted{1, "fs.read"}).on(first_thread, JobStarted{1}).on(0, PoolSampled{4, 4, 3});
  const Report report = list.pass(1s).end().analyse();
  EXPECT_EQ(report.pools.at(0).max_queue_depth, 1U);
  EXPECT_EQ(report.pools.at(0).max_busy, 1U);
  EXPECT_TRUE(report.findings.empty());
}

TEST(Pool, SamplesAloneShowABacklog) {
  for (const Detail detail : {Detail::sample, Detail::phases}) {
    EventList list("node", detail);
    for (auto waited = 0ms; waited < 300ms; waited += 10ms) {
      list.on(0, PoolSampled{4, 4, 6, 0, 0, waited, {{"fs.stat", 6}}, {{"zlib", 4}}}).pass(10ms);
    }
    const Report report = list.on(0, PoolSampled{4}).pass(1s).end().analyse();
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_EQ(report.findings[0].duration, 300ms);
    EXPECT_TRUE(report.findings[0].estimated);
    EXPECT_EQ(evidence_of(report.findings[0]).running.at(0).kind, "zlib");
    EXPECT_EQ(evidence_of(report.findings[0]).waiting.at(0).kind, "fs.stat");
  }
}

TEST(Pool, ThreadsTakenBeforeAttachingCount) {
  EventList list;
  list.on(0, PoolSampled{4, 4}).add(JobSubmitted{1, "fs.stat"}).pass(1s).on(0, ProcessEnded{});
  EXPECT_TRUE(list.analyse().findings.at(0).ongoing);
}

TEST(Pool, LostEventsMakeNoFinding) {
  EventList list = pool_of(1);
  list.add(JobSubmitted{1, "zlib"}).on(first_thread, JobStarted{1}).add(JobSubmitted{2, "zlib"});
  EXPECT_TRUE(list.pass(1s).on(0, Lost{Loss::events, 4}).pass(1s).end().analyse().findings.empty());
}

TEST(Pool, KindsAreCapped) {
  EventList list = pool_of(4);
  for (JobId job = 0; job < 300; ++job) list.add(JobSubmitted{job, std::to_string(job)});
  const Report report = list.analyse();
  EXPECT_EQ(report.pools.at(0).work.at("other").count, 44U);
  EXPECT_EQ(report.notes.size(), 1U);
}

}  // namespace
}  // namespace loopscope::trace
