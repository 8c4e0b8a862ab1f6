// The present moment in words: for inspect, and for top.
#pragma once

#include "exporters/text/style.hpp"
#include "trace/analysis/faults.hpp"
#include "trace/analysis/profile/recent_samples.hpp"
#include "trace/analysis/state/meter.hpp"
#include "trace/inspection.hpp"

namespace loopscope::exporters {

std::string text_inspection(const trace::Inspection& inspection, Style style = {});

struct View {
  std::size_t columns = 80;
  std::size_t rows = 24;
  std::size_t loop = 0;     ///< the one whose phases are shown
  std::size_t finding = 0;  ///< the one that is selected
};

/// A screen of at most `view.rows` lines. `findings` has the newest first.
std::string overview_screen(const trace::Meter& meter, const trace::RecentSamples& samples,
                            const std::vector<trace::Finding>& findings, const View& view);
/// A finding and its whole stack, in any number of lines.
std::string finding_screen(const trace::Finding& finding, std::size_t columns);
/// The interval in one line, with its newline: the loop that is worst off, and what is going on.
std::string interval_line(const trace::Meter& meter, const trace::RecentSamples& samples);

/// Such as "next_tick 1, timers 3". Empty when none was measured.
std::string depths_text(const trace::LoopStatus& loop);
/// Such as "4 of 4 threads busy (4 crypto.pbkdf2); 12 waiting (12 fs.stat)". It is not yet printable.
std::string pool_text(const trace::PoolStatus& pool);

}  // namespace loopscope::exporters
