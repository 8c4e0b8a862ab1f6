#include "trace/analysis/state/histogram.hpp"

#include <algorithm>
#include <bit>

namespace loopscope::trace {
namespace {

// Row 0 holds the values below `row_size` exactly. Each later row splits one power of two evenly.
constexpr unsigned row_bits = 6;
constexpr std::uint64_t row_size = 1U << row_bits;

Duration middle_of(std::size_t row, std::uint64_t column) {
  if (row == 0) return Duration(column);
  const std::uint64_t width = std::uint64_t{1} << (row - 1);
  return Duration((row_size + column) * width + width / 2);
}

}  // namespace

void Histogram::add(Duration value) {
  value = std::max(value, Duration::zero());
  const auto nanoseconds = static_cast<std::uint64_t>(value.count());
  const std::size_t row = std::bit_width(nanoseconds >> row_bits);
  if (row >= rows_.size()) rows_.resize(row + 1);
  if (rows_[row].empty()) rows_[row].resize(row_size);
  ++rows_[row][row == 0 ? nanoseconds : (nanoseconds >> (row - 1)) - row_size];
  ++count_;
  total_ += std::min(value, Duration::max() - total_);
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
}

Distribution Histogram::distribution() const {
  return {.count = count_, .total = total_, .p50 = percentile(50), .p99 = percentile(99), .max = max_};
}

std::uint64_t Histogram::count_up_to(Duration limit) const {
  std::uint64_t count = 0;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    for (std::size_t column = 0; column < rows_[row].size() && middle_of(row, column) <= limit; ++column)
      count += rows_[row][column];
  }
  return count;
}

Duration Histogram::max_since(const Histogram& earlier) const {
  for (std::size_t row = rows_.size(); row-- > 0;) {
    const bool had_row = row < earlier.rows_.size() && !earlier.rows_[row].empty();
    for (std::size_t column = rows_[row].size(); column-- > 0;) {
      if (rows_[row][column] > (had_row ? earlier.rows_[row][column] : 0))
        return std::min(middle_of(row, column), max_);
    }
  }
  return {};
}

Duration Histogram::level_exceeded_by(Duration excess) const {
  using Nanoseconds = std::chrono::duration<double, std::nano>;
  Nanoseconds sum{}, level{};
  double count = 0;
  for (std::size_t row = rows_.size(); row-- > 0;) {
    for (std::size_t column = rows_[row].size(); column-- > 0;) {
      const Duration value = std::min(middle_of(row, column), max_);
      if (rows_[row][column] == 0 || value <= level) continue;
      count += static_cast<double>(rows_[row][column]);
      sum += Nanoseconds(value) * rows_[row][column];
      level = std::max((sum - excess) / count, Nanoseconds::zero());
    }
  }
  return std::chrono::duration_cast<Duration>(level);
}

Duration Histogram::percentile(std::uint64_t percent) const {
  const std::uint64_t rank = (count_ * percent + 99) / 100;
  std::uint64_t seen = 0;
  for (std::size_t row = 0; row < rows_.size() && rank < count_; ++row) {
    for (std::size_t column = 0; column < rows_[row].size(); ++column) {
      seen += rows_[row][column];
      if (seen >= rank) return std::clamp(middle_of(row, column), min_, max_);
    }
  }
  return max_;
}

}  // namespace loopscope::trace
