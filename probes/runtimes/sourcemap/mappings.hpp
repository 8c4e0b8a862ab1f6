#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace loopscope::probes {

/// Lines and columns count from 0.
struct TextPlace {
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  friend auto operator<=>(const TextPlace&, const TextPlace&) = default;
};

/// The "mappings" of a source map. Decoded, they would take five times their size, so they stay as they are,
/// with an index of places from which the decoding can start.
class Mappings {
 public:
  struct Segment {
    TextPlace generated;
    TextPlace original;
    std::optional<std::uint32_t> source;
    std::optional<std::uint32_t> name;
  };
  /// Indexes into the lists of the whole map.
  struct Range {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  void reserve(std::size_t bytes) { text_.reserve(bytes); }
  /// Those of one section. Throws Error, with the reason.
  void add(std::string_view text, TextPlace offset, Range sources, Range names);
  /// Call it after the last section.
  void finish();

  /// The segment that the place lies in, or the line's first if the place comes before it.
  std::optional<Segment> find(TextPlace generated) const;
  std::uint32_t last_line() const { return blocks_.empty() ? 0 : blocks_.back().reach.line; }

 private:
  /// Each field is a difference from the same field before it. Only the column starts anew on each line.
  struct Cursor {
    std::uint32_t at = 0;
    std::uint32_t line = 0;
    std::array<std::uint32_t, 5> fields{};
  };
  /// A few dozen segments in a row. A line's may come in any order.
  struct Block {
    Cursor start;
    std::uint32_t end = 0;
    TextPlace lowest;
    TextPlace reach;  ///< the highest place in it, and after finish() in those before it too
  };

  std::optional<Segment> next(Cursor& cursor, std::size_t end) const;

  std::string text_;
  std::vector<Block> blocks_;  ///< by `lowest`
};

/// The value of a base64 digit, or -1.
int base64_value(char digit);

}  // namespace loopscope::probes
