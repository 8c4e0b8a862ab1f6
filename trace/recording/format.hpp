// What the writer and the reader agree on. docs/internals/recording-format.md describes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "trace/event.hpp"

namespace loopscope::trace::format {

inline constexpr std::string_view magic{"\x89LOOP\r\n\x1a", 8};
/// What is written. Every earlier version is read too.
inline constexpr std::uint32_t version = 2;
/// The version and each chunk's length are little-endian words of this size.
inline constexpr std::size_t word_size = 4;

/// A chunk is a row of records, each of which starts with a tag.
inline constexpr std::uint64_t definition_tag = 0;
inline constexpr std::uint64_t first_event_tag = 1;

/// Holds for a chunk both packed and unpacked.
inline constexpr std::size_t max_chunk_size = 8 << 20;
/// An event may hold this many bytes of text, less `element_cost` for each element of a list.
inline constexpr std::size_t event_budget = 1 << 20;
inline constexpr std::size_t element_cost = 64;

/// About nine years, so that sums and differences of times stay far from overflow.
inline constexpr Duration max_time{std::int64_t{1} << 58};
template <class Payload>
inline constexpr Duration max_duration_in = max_time;
template <>
inline constexpr Duration max_duration_in<RecordingBegan>{std::int64_t{1} << 62};  // it holds a date

constexpr std::size_t value_count(Phase) { return phase_names.size(); }
constexpr std::size_t value_count(Queue) { return queue_names.size(); }
constexpr std::size_t value_count(Detail) { return detail_names.size(); }
constexpr std::size_t value_count(Activity) { return activity_names.size(); }
constexpr std::size_t value_count(Frame::Owner) {
  return static_cast<std::size_t>(Frame::Owner::runtime) + 1;
}
constexpr std::size_t value_count(Loss) { return loss_names.size(); }
constexpr std::size_t value_count(Waker) { return waker_names.size(); }

inline constexpr unsigned varint_bits = 7;
inline constexpr std::uint8_t varint_more = 1U << varint_bits;

/// Calls `visit` with all the fields of a struct, in order. A new payload or field thus needs no codec.
template <class Struct, class Visit>
void with_fields(Struct& value, const Visit& visit) {
  using T = std::remove_const_t<Struct>;
#define LOOPSCOPE_FIELDS(...)  \
  auto& [__VA_ARGS__] = value; \
  visit(__VA_ARGS__)
  if constexpr (std::is_empty_v<T>) {
    visit();
  } else if constexpr (requires { T{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }) {
    LOOPSCOPE_FIELDS(a, b, c, d, e, f, g, h, i, j, k, l);
  } else if constexpr (requires { T{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }) {
    LOOPSCOPE_FIELDS(a, b, c, d, e, f, g, h, i, j, k);
  } else if constexpr (requires { T{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }) {
    LOOPSCOPE_FIELDS(a, b, c, d, e, f, g, h, i, j);
  } else if constexpr (requires { T{{}, {}, {}, {}, {}, {}, {}, {}, {}}; }) {
    LOOPSCOPE_FIELDS(a, b, c, d, e, f, g, h, i);
  } else if constexpr (requires { T{{}, {}, {}, {}, {}, {}, {}, {}}; }) {
    LOOPSCOPE_FIELDS(a, b, c, d, e, f, g, h);
  } else if constexpr (requires { T{{}, {}, {}, {}, {}, {}, {}}; }) {
    LOOPSCOPE_FIELDS(a, b, c, d, e, f, g);
  } else if constexpr (requires { T{{}, {}, {}, {}, {}, {}}; }) {
    LOOPSCOPE_FIELDS(a, b, c, d, e, f);
  } else if constexpr (requires { T{{}, {}, {}, {}, {}}; }) {
    LOOPSCOPE_FIELDS(a, b, c, d, e);
  } else if constexpr (requires { T{{}, {}, {}, {}}; }) {
    LOOPSCOPE_FIELDS(a, b, c, d);
  } else if constexpr (requires { T{{}, {}, {}}; }) {
    LOOPSCOPE_FIELDS(a, b, c);
  } else if constexpr (requires { T{{}, {}}; }) {
    LOOPSCOPE_FIELDS(a, b);
  } else {
    LOOPSCOPE_FIELDS(a);
  }
#undef LOOPSCOPE_FIELDS
}

}  // namespace loopscope::trace::format
