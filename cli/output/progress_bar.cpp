#include "cli/output/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "cli/output/terminal.hpp"
#include "exporters/text/words.hpp"

namespace loopscope::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto first_draw_delay = 500ms;
constexpr auto redraw_interval = 100ms;
constexpr std::size_t bar_width = 24;
constexpr std::string_view wipe_line = "\r\x1b[K";

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)),
      next_draw_(can_redraw() ? began_ + first_draw_delay : Clock::time_point::max()) {}

void ProgressBar::show(double share) {
  const auto now = Clock::now();
  if (now < next_draw_ || share <= 0) return;
  next_draw_ = now + redraw_interval;
  share = std::min(share, 1.0);
  const auto left = std::chrono::ceil<std::chrono::seconds>((now - began_) * (1 - share) / share);
  const std::string bar(static_cast<std::size_t>(share * bar_width), '#');
  print_status(fmt::format("{}{} [{:<{}}] {:3.0f}%, {} left", wipe_line, label_, bar, bar_width, share * 100,
                           left < 1min ? fmt::format("{} s", left.count()) : exporters::duration_text(left)));
  is_drawn_ = true;
}

void ProgressBar::wipe() {
  if (std::exchange(is_drawn_, false)) print_status(wipe_line);
}

}  // namespace loopscope::cli
