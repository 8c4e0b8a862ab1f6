#include "probes/runtimes/sourcemap/mappings.hpp"

#include <algorithm>

#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

enum SegmentField : std::size_t { column_field, source_field, line_field, source_column_field, name_field };

constexpr auto base64_values = [] {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<int, 256> values{};
  values.fill(-1);
  for (std::size_t value = 0; value < digits.size(); ++value)
    values.at(static_cast<unsigned char>(digits[value])) = static_cast<int>(value);
  return values;
}();

std::int64_t take_vlq(std::string_view& text) {
  constexpr int bits = 5;
  constexpr int more = 1 << bits;
  std::uint64_t value = 0;
  for (int shift = 0; shift <= 30 && !text.empty(); shift += bits) {
    const int digit = base64_value(text.front());
    if (digit < 0) break;
    text.remove_prefix(1);
    value |= static_cast<std::uint64_t>(digit % more) << shift;
    if (digit < more) return static_cast<std::int64_t>(value >> 1) * ((value & 1) != 0 ? -1 : 1);
  }
  throw Error("its mappings are not base64 numbers");
}

void require_within(std::int64_t value, Mappings::Range range) {
  if (value < static_cast<std::int64_t>(range.first) || value >= static_cast<std::int64_t>(range.end))
    throw Error("its mappings point outside its sources");
}

}  // namespace

int base64_value(char digit) { return base64_values[static_cast<unsigned char>(digit)]; }

std::optional<Mappings::Segment> Mappings::next(Cursor& cursor, std::size_t end) const {
  std::string_view rest = std::string_view(text_).substr(cursor.at, end - cursor.at);
  const auto is_at_separator = [&] { return rest.empty() || rest.front() == ',' || rest.front() == ';'; };
  auto& fields = cursor.fields;
  for (; is_at_separator(); rest.remove_prefix(1)) {
    if (rest.empty()) return std::nullopt;
    if (rest.front() == ',') continue;
    ++cursor.line;
    fields[column_field] = 0;
  }
  std::size_t count = 0;
  for (; count < fields.size() && !is_at_separator(); ++count) {
    const std::int64_t value = fields[count] + take_vlq(rest);
    require_within(value, {0, INT32_MAX});
    fields[count] = static_cast<std::uint32_t>(value);
  }
  if (!is_at_separator() || count == line_field || count == source_column_field)
    throw Error("a mapping has the wrong number of fields");
  cursor.at = static_cast<std::uint32_t>(end - rest.size());
  Segment segment{{cursor.line, fields[column_field]}, {fields[line_field], fields[source_column_field]}};
  if (count > source_field) segment.source = fields[source_field];
  if (count > name_field) segment.name = fields[name_field];
  return segment;
}

void Mappings::add(std::string_view text, TextPlace offset, Range sources, Range names) {
  constexpr std::size_t segments_in_block = 64;
  Cursor cursor{static_cast<std::uint32_t>(text_.size()),
                offset.line,
                {offset.column, static_cast<std::uint32_t>(sources.first), 0, 0,
                 static_cast<std::uint32_t>(names.first)}};
  text_ += text;
  for (std::size_t count = 0;; ++count) {
    const Cursor before = cursor;
    const auto segment = next(cursor, text_.size());
    if (!segment) return;
    if (segment->source) require_within(*segment->source, sources);
    if (segment->name) require_within(*segment->name, names);
    if (count % segments_in_block == 0)
      blocks_.push_back({before, 0, segment->generated, segment->generated});
    Block& block = blocks_.back();
    block.end = cursor.at;
    block.lowest = std::min(block.lowest, segment->generated);
    block.reach = std::max(block.reach, segment->generated);
  }
}

void Mappings::finish() {
  std::ranges::stable_sort(blocks_, {}, &Block::lowest);
  TextPlace reach;
  for (Block& block : blocks_) block.reach = reach = std::max(reach, block.reach);
}

std::optional<Mappings::Segment> Mappings::find(TextPlace generated) const {
  // In a sorted map, one block is enough.
  constexpr std::ptrdiff_t max_blocks = 256;
  std::optional<Segment> before;
  std::optional<Segment> after;
  const auto search = [&](const Block& block) {
    for (Cursor cursor = block.start; const auto segment = next(cursor, block.end);) {
      if (segment->generated.line != generated.line) continue;
      if (segment->generated <= generated) {
        if (!before || segment->generated >= before->generated) before = segment;
      } else if (!after || segment->generated < after->generated) {
        after = segment;
      }
    }
  };
  const auto later = std::ranges::upper_bound(blocks_, generated, {}, &Block::lowest);
  for (auto block = later; block != blocks_.begin();) {
    const TextPlace reach = (--block)->reach;
    if (before ? reach <= before->generated : reach.line < generated.line) break;
    if (later - block > max_blocks) return std::nullopt;
    search(*block);
  }
  if (!before && later != blocks_.end()) search(*later);
  return before ? before : after;
}

}  // namespace loopscope::probes
