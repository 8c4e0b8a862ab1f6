#include "trace/analysis/state/histogram.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace loopscope::trace {
namespace {

TEST(Histogram, PercentilesAreWithinOnePercentAtEveryScale) {
  std::mt19937_64 random(1);
  for (unsigned bits = 1; bits <= 50; ++bits) {
    Histogram histogram;
    std::vector<std::int64_t> values;
    std::int64_t total = 0;
    for (int i = 0; i < 1000; ++i) {
      values.push_back(static_cast<std::int64_t>(random() >> (64 - bits)));
      total += values.back();
      histogram.add(Duration(values.back()));
    }
    std::sort(values.begin(), values.end());
    const Distribution result = histogram.distribution();
    EXPECT_EQ(result.count, 1000U);
    EXPECT_EQ(result.total.count(), total);
    EXPECT_EQ(result.max.count(), values.back());
    EXPECT_LE(std::abs(result.p50.count() - values[499]), values[499] / 100);
    EXPECT_LE(std::abs(result.p99.count() - values[989]), values[989] / 100);
  }
}

TEST(Histogram, OneValueIsExact) {
  Histogram histogram;
  histogram.add(Duration(123'456'789));
  EXPECT_EQ(histogram.distribution().p50.count(), 123'456'789);
}

TEST(Histogram, TheTotalStopsAtItsLimit) {
  Histogram histogram;
  histogram.add(Duration::max());
  histogram.add(Duration::max());
  EXPECT_EQ(histogram.distribution().total, Duration::max());
}

}  // namespace
}  // namespace loopscope::trace
