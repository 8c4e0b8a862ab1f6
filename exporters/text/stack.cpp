#include <fmt/core.h>

#include <algorithm>

#include "exporters/text/sections.hpp"
#include "trace/stack.hpp"

namespace loopscope::exporters {

void write_stack(Page& page, const trace::Stack& stack, std::size_t most) {
  constexpr std::size_t longest_name = 70;
  const auto is_runtime = [](const trace::Frame& frame) {
    return frame.owner == trace::Frame::Owner::runtime && frame != trace::cut_placeholder();
  };
  const auto is_nameless = [&](const trace::Frame& frame) {
    return is_runtime(frame) && frame.native && !trace::has_native_name(frame);
  };
  // The innermost frames are kept, from the first with a name: glibc 2.41 sleeps three private calls deep.
  constexpr std::ptrdiff_t innermost_kept = 3;
  const auto named = std::ranges::find_if_not(stack, is_nameless);
  std::size_t shown = 0;
  auto frame = stack.begin();
  for (; frame != stack.end() && shown < most; ++shown) {
    const auto run_end = frame < named ? named : std::find_if_not(frame, stack.end(), is_runtime);
    const bool is_kept = frame >= named && frame - named < innermost_kept;
    if (stack.size() > most && !is_kept && run_end - frame > 1) {
      page.line(Tone::faint, fmt::format("    ({} frames of the runtime)", run_end - frame));
      frame = run_end;
      continue;
    }
    trace::Frame brief = *frame++;
    if (brief.native) brief.function = shortened(brief.function, longest_name);
    const char* remark = brief.recursive ? ", recursively" : "";
    if (brief.owner == trace::Frame::Owner::runtime) {
      page.line(Tone::faint, "    " + shortened(short_frame_text(brief) + remark, Page::columns - 4));
    } else {
      page.paragraph("    ", Tone::faint, frame_text(brief) + remark, Tone::strong);
    }
  }
  if (frame != stack.end()) page.line(Tone::faint, fmt::format("    ({} more)", stack.end() - frame));
}

}  // namespace loopscope::exporters
