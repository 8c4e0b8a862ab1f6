// The page gives times of day in the zone of the export, as its paragraphs do, wherever it is read.
#include <ctime>

#include "exporters/html/data.hpp"

namespace loopscope::exporters::html {
namespace {

using std::chrono::seconds;

constexpr std::size_t zone_name_columns = 16;

struct Zone {
  seconds offset{};
  std::string name = "UTC";
  bool operator==(const Zone&) const = default;
};

Zone zone_at(seconds unix_time) {
  const std::time_t time = unix_time.count();
  std::tm local{};
  if (localtime_r(&time, &local) == nullptr) return {};
  return {seconds(local.tm_gmtoff), local.tm_zone};
}

/// The first second of the zone that holds at `last`, as when summer time begins.
seconds change_of_zone(seconds first, seconds last) {
  const Zone later = zone_at(last);
  while (last - first > seconds(1)) {
    const seconds middle = first + (last - first) / 2;
    (zone_at(middle) == later ? last : first) = middle;
  }
  return last;
}

std::string zone_data(seconds since) {
  const Zone zone = zone_at(since);
  return fmt::format(R"({{"since":{},"offset":{},"name":{}}})", since.count(), zone.offset.count(),
                     literal(zone.name, zone_name_columns));
}

}  // namespace

// Seconds and nanoseconds go apart, since a JavaScript number cannot hold both.
std::string clock_data(trace::Duration unix_time, trace::Time end) {
  if (unix_time <= trace::Duration::zero()) return "null";
  const seconds first = std::chrono::floor<seconds>(unix_time);
  const seconds last = first + std::chrono::floor<seconds>(end) + seconds(1);
  std::vector<std::string> zones{zone_data(first)};
  if (zone_at(last) != zone_at(first)) zones.push_back(zone_data(change_of_zone(first, last)));
  return fmt::format(R"({{"seconds":{},"nanoseconds":{},"zones":{}}})", first.count(),
                     (unix_time - first).count(), list_of(zones));
}

}  // namespace loopscope::exporters::html
