#include "trace/stack.hpp"

#include <algorithm>
#include <tuple>

namespace loopscope::trace {
namespace {

constexpr std::size_t longest_cycle = 16;
constexpr std::size_t fewest_rounds = 3;

struct Recursion {
  std::size_t cycle = 1;  ///< in frames
  std::size_t rounds = 1;
};

Recursion recursion_at_start_of(std::span<const Frame> frames) {
  for (std::size_t cycle = 1; cycle <= longest_cycle && cycle * fewest_rounds <= frames.size(); ++cycle) {
    const auto end = std::ranges::mismatch(frames.subspan(cycle), frames, SameFunction{}).in1;
    const std::size_t rounds = static_cast<std::size_t>(end - frames.begin()) / cycle;
    if (rounds >= fewest_rounds) return {cycle, rounds};
  }
  return {};
}

}  // namespace

Frame function_of(const Frame& frame) {
  return {.function = frame.function,
          .file = frame.file,
          .line = frame.start_line,
          .column = frame.start_column,
          .owner = frame.owner,
          .native = frame.native,
          .start_line = frame.start_line,
          .start_column = frame.start_column};
}

std::size_t SameFunction::operator()(const Frame& frame) const {
  const std::hash<std::string> hash;
  return hash(frame.function) ^
         (hash(frame.file) + (same_line ? frame.line : frame.start_line) + frame.start_column);
}

bool SameFunction::operator()(const Frame& one, const Frame& other) const {
  const auto identity = [](const Frame& frame) {
    return std::tie(frame.start_line, frame.start_column, frame.owner, frame.native, frame.function,
                    frame.file);
  };
  return (!same_line || one.line == other.line) && identity(one) == identity(other);
}

bool is_minified(const Frame& frame) {
  // Older recordings have no start column, but no one writes a line this long.
  constexpr std::uint32_t longest_written_line = 500;
  return frame.start_column != 0 || frame.column > longest_written_line;
}

std::string place_text(const Frame& frame) {
  const std::string line = frame.file + ':' + std::to_string(frame.line);
  return is_minified(frame) ? line + ':' + std::to_string(frame.column) : line;
}

bool is_builtin(const Frame& frame) {
  return frame.owner == Frame::Owner::runtime && !frame.native && frame.file.empty() &&
         !frame.function.starts_with('(');
}

bool counts_as_caller(const Frame& frame) {
  return is_builtin(frame) || (frame.owner == Frame::Owner::runtime && frame.native);
}

bool has_native_name(const Frame& frame) {
  return frame.native && frame.function.find("+0x") == std::string::npos;
}

Stack fold_recursion(Stack stack) {
  Stack folded;
  for (std::span<Frame> rest(stack); !rest.empty();) {
    const auto [cycle, rounds] = recursion_at_start_of(rest);
    for (Frame& frame : rest.first(cycle)) folded.emplace_back(std::move(frame)).recursive = rounds > 1;
    rest = rest.subspan(cycle * rounds);
  }
  return folded;
}

Stack both_ends(std::span<const Frame> stack, std::size_t most) {
  if (stack.size() <= most) return {stack.begin(), stack.end()};
  const auto inner = stack.first(most / 2);
  const auto outer = stack.last(most - inner.size() - 1);
  Stack kept(inner.begin(), inner.end());
  kept.push_back(cut_placeholder());
  kept.insert(kept.end(), outer.begin(), outer.end());
  return kept;
}

}  // namespace loopscope::trace
