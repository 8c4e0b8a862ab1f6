// The numbers of the fields that loopscope writes, from pprof's proto/profile.proto.
#pragma once

#include <cstdint>

namespace loopscope::exporters::pprof {

enum class Profile : std::uint32_t {
  sample_type = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  function = 5,
  string_table = 6,
  time_nanos = 9,
  duration_nanos = 10,
  period_type = 11,
  period = 12,
  comment = 13,
};

enum class ValueType : std::uint32_t { type = 1, unit = 2 };
enum class Sample : std::uint32_t { location_id = 1, value = 2, label = 3 };
enum class Label : std::uint32_t { key = 1, str = 2, num = 3 };
enum class Mapping : std::uint32_t { id = 1, has_functions = 7, has_filenames = 8, has_line_numbers = 9 };
enum class Location : std::uint32_t { id = 1, mapping_id = 2, line = 4 };
enum class Line : std::uint32_t { function_id = 1, line = 2 };
enum class Function : std::uint32_t { id = 1, name = 2, filename = 4, start_line = 5 };

}  // namespace loopscope::exporters::pprof
