#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace loopscope::exporters::html {

/// A figure for each bin of time. It stores only the bins from its first figure to its last.
struct Series {
  std::size_t first = 0;
  std::vector<double> cells;
  bool keeps_peaks = false;  ///< otherwise it adds up

  /// Returns how many cells it grew by.
  std::size_t add(std::size_t bin, double value) {
    const std::size_t before = cells.size();
    if (cells.empty()) first = bin;
    if (bin < first) {
      cells.insert(cells.begin(), first - bin, 0);
      first = bin;
    }
    if (bin - first >= cells.size()) cells.resize(bin - first + 1);
    double& cell = cells[bin - first];
    cell = keeps_peaks ? std::max(cell, value) : cell + value;
    return cells.size() - before;
  }

  /// For bins of twice the width.
  void coarsen() {
    Series wider{.keeps_peaks = keeps_peaks};
    for (std::size_t index = 0; index < cells.size(); ++index) wider.add((first + index) / 2, cells[index]);
    *this = std::move(wider);
  }
};

}  // namespace loopscope::exporters::html
