#include "probes/runtimes/python/line_table.hpp"

namespace loopscope::probes::python {
namespace {

/// Bits 3 to 6 of an entry's first byte. Those below 10 stay on the line, and hold bits of the column.
enum EntryForm : std::uint8_t { first_one_line_form = 10, no_column_form = 13, long_form = 14 };

class TableReader {
 public:
  explicit TableReader(std::string_view table) : rest_(table) {}

  bool is_at_end() const { return rest_.empty(); }
  std::uint32_t byte() {
    if (rest_.empty()) return 0;
    const auto value = static_cast<std::uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return value;
  }
  /// Six bits a byte, the low ones first.
  std::uint32_t number() {
    std::uint32_t value = 0;
    for (std::uint32_t shift = 0, next = 64; (next & 64U) != 0 && shift < 32; shift += 6) {
      next = byte();
      value |= (next & 63U) << shift;
    }
    return value;
  }
  /// The lowest bit is the sign. A step back wraps around.
  std::uint32_t step() {
    const std::uint32_t value = number();
    return value % 2 == 1 ? -(value / 2) : value / 2;
  }

 private:
  std::string_view rest_;
};

}  // namespace

SourcePosition position_in(std::string_view table, std::uint32_t first_line, std::uint64_t index) {
  TableReader reader(table);
  std::uint32_t line = first_line;
  for (std::uint64_t end = 0; !reader.is_at_end();) {
    const std::uint32_t head = reader.byte();
    const std::uint32_t form = head >> 3U & 15U;
    std::uint32_t column = 0;
    if (form < first_one_line_form) {
      column = form * 8 + (reader.byte() >> 4U & 7U) + 1;
    } else if (form < no_column_form) {
      line += form - first_one_line_form;
      column = reader.byte() + 1;
      reader.byte();  // the end column
    } else if (form == no_column_form) {
      line += reader.step();
    } else if (form == long_form) {
      line += reader.step();
      reader.number();  // the end line
      column = reader.number();
      reader.number();  // the end column
    }
    end += (head & 7U) + 1;
    if (index < end) return {line, column};
  }
  return {};
}

}  // namespace loopscope::probes::python
