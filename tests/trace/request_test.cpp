// Requests and async frames in findings and in the profile.
#include <gmock/gmock.h>

#include "tests/trace/sampled_stalls.hpp"
#include "trace/analysis/faults.hpp"
#include "trace/analysis/gate/baseline.hpp"
#include "trace/analysis/profile/request_times.hpp"

namespace loopscope::trace::sampled {
namespace {

using namespace std::chrono_literals;

Request user_request(int id) {
  const std::string number = std::to_string(id);
  return {"GET", "/users/" + number, "/users/:id", "trace" + number, "id" + number};
}

Frame awaiting(Frame frame) {
  frame.async = true;
  return frame;
}

Finding stall_of(const std::vector<Part>& parts) {
  auto list = service();
  return stall(list, parts).end().analyse().findings.at(0);
}

TEST(RequestVote, NamesTheRequestThatHasMostOfTheStall) {
  Request unrouted = user_request(1);
  unrouted.route.clear();
  EXPECT_EQ(stall_of({{40ms, {mine("f")}, user_request(2)},
                      {150ms, {mine("f")}, unrouted},
                      {50ms, {mine("f")}, user_request(1)}})
                .request,
            user_request(1));
}

TEST(RequestVote, GivesNoneForAFewSamplesThatStray) {
  EXPECT_EQ(stall_of({{90ms, {mine("f")}, user_request(1)}, {110ms, {mine("f")}}}).request, std::nullopt);
}

TEST(RequestVote, LeavesOutTheRuntimesTimeBetweenTheJobsOfAChain) {
  const auto chain_with = [](int job_samples) {
    auto list = service();
    list.add(Polled{});
    for (int look = 0; look < 40; ++look) {
      list.pass(10ms).add(StallSample{.cpu_time = list.now, .tick_mark = look});
      StackSample sample{
          Activity::javascript, 10ms, {{"processTicksAndRejections", "node:internal/process/task_queues"}}};
      if (look % 10 < job_samples) {
        sample.stack.insert(sample.stack.begin(), mine("step"));
        sample.request = user_request(1);
      }
      list.add(sample);
    }
    return list.end().analyse().findings.at(0);
  };
  EXPECT_EQ(chain_with(4).kind, FindingKind::nexttick_starvation);
  EXPECT_EQ(chain_with(4).request, user_request(1));
  EXPECT_EQ(chain_with(1).request, std::nullopt);
}

TEST(RequestVote, GivesOnlyTheRouteForManyRequestsToIt) {
  std::vector<Part> parts;
  parts.reserve(200);
  for (int id = 0; id < 200; ++id) parts.push_back({10ms, {mine("f")}, user_request(id)});
  EXPECT_EQ(stall_of(parts).request, (Request{.method = "GET", .route = "/users/:id"}));
}

TEST(RequestVote, GivesNoIdsForManyRequestsToOnePath) {
  std::vector<Part> parts;
  for (const char* trace : {"a", "b", ""})
    parts.push_back({100ms, {mine("f")}, Request{"GET", "/", "", trace}});
  EXPECT_EQ(stall_of(parts).request, (Request{"GET", "/"}));
}

TEST(Faults, AreSplitByRouteAndNotByPath) {
  auto list = service();
  for (const Request& request : {user_request(1), user_request(2), Request{"POST", "/orders", "/orders"},
                                 Request{"GET", "/a"}, Request{"GET", "/b"}})
    stall(list, {{150ms, {mine("f")}, request}}).pass(1s);
  std::vector<std::uint64_t> counts;
  const Report report = list.end().analyse();
  for (const Fault& fault : faults_in(report.findings)) counts.push_back(fault.count);
  EXPECT_THAT(counts, testing::ElementsAre(2, 2, 1));
}

TEST(AsyncFrames, HoldTheCallerOfAPackage) {
  const Finding finding = stall_of({{200ms, {of_package("hash")}, {}, {awaiting(mine("logIn"))}}});
  EXPECT_EQ(finding.culprit->frame, of_package("hash"));
  EXPECT_EQ(finding.culprit->caller, awaiting(mine("logIn")));
  EXPECT_EQ(finding.stack(), (Stack{of_package("hash"), awaiting(mine("logIn"))}));
}

TEST(AsyncFrames, StandForAStackThatIsAllRuntime) {
  const Frame parse = of_node("parseJSONFromBytes", "internal/deps/undici/undici");
  const Finding finding = stall_of({{200ms, {parse}, {}, {awaiting(mine("load"))}}});
  EXPECT_EQ(finding.culprit->frame, awaiting(mine("load")));
  EXPECT_EQ(finding.call->frame.function, parse.function);
}

TEST(AsyncFrames, DoNotMakeWorkLookLikeTheLoadingOfAModule) {
  const Finding finding = stall_of({{200ms, {of_package("hash")}, {}, {awaiting(loader())}}});
  EXPECT_EQ(finding.origin, Origin::program);
}

TEST(AsyncFrames, DoNotMakeAFaultNewToABaselineThatHasNone) {
  for (const Frame& running : {of_package("hash"), of_node("parse", "querystring")}) {
    auto before = service();
    Baseline baseline(100ms);
    for (const Event& event : stall(before, {{200ms, {running}}}).end().events) baseline.on_event(event);
    auto after = service();
    Report report = stall(after, {{200ms, {running}, {}, {awaiting(mine("logIn"))}}}).end().analyse();
    EXPECT_EQ(baseline.take_known(report).size(), 1U);
  }
}

TEST(RequestTimes, CountAPathTowardTheRouteThatItWasSeenWith) {
  RequestTimes times;
  times.add(Request{"GET", "/users/1"}, 1ms);
  times.add(Request{"GET", "/users/me"}, 2ms);
  times.add(user_request(1), 4ms);
  const RequestsReport report = times.report();
  EXPECT_EQ(report.routes.at(0).total, 5ms);
  ASSERT_EQ(report.paths.size(), 1U);
  EXPECT_EQ(report.paths.front().request.path, "/users/me");
}

TEST(RequestTimes, AddUpToTheWholeHoweverManyPathsThereAre) {
  RequestTimes times;
  constexpr int paths = 10'000;
  for (int id = 0; id < paths; ++id) {
    times.add(Request{"GET", "/" + std::to_string(id)}, 1ms);
    times.add(user_request(id), 2ms);
    times.add(std::nullopt, 3ms);
  }
  const RequestsReport report = times.report();
  ASSERT_EQ(report.routes.size(), 1U);
  EXPECT_EQ(report.routes.front().total, paths * 2ms);
  EXPECT_EQ(report.no_request, paths * 3ms);
  EXPECT_EQ(report.paths.size(), RequestTimes::reported_paths);
  EXPECT_EQ(report.unlisted + report.paths.size() * 1ms, paths * 1ms);
}

}  // namespace
}  // namespace loopscope::trace::sampled
