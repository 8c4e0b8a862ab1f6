// Runs loopcore beside libuv, in alternating rounds, and exits with 1 if it misses a target.
#include <uv.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

#include "loopcore/internal/markers.hpp"
#include "tests/bench/loopcore/workloads.hpp"

namespace {

using Side = std::uint64_t(std::uint64_t);

struct Workload {
  const char* name;
  Side* libuv;
  Side* loopcore;
  std::uint64_t count;
  int rounds;
  double allowed_ratio;
};

/// Nanoseconds for one operation, round by round.
struct Costs {
  std::vector<double> wall;
  std::vector<double> cpu;
};

double read_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

void measure(Side* side, std::uint64_t count, Costs& costs) {
  const double wall = read_ns(CLOCK_MONOTONIC);
  const double cpu = read_ns(CLOCK_PROCESS_CPUTIME_ID);
  if (side(count) != count) {
    std::fputs("a workload did not complete\n", stderr);
    std::exit(2);
  }
  costs.cpu.push_back((read_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu) / static_cast<double>(count));
  costs.wall.push_back((read_ns(CLOCK_MONOTONIC) - wall) / static_cast<double>(count));
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Neighbouring rounds meet much the same load from the rest of the machine.
double median_ratio(std::vector<double> ours, const std::vector<double>& theirs) {
  std::transform(ours.begin(), ours.end(), theirs.begin(), ours.begin(), std::divides());
  return median(ours);
}

bool compare(const Workload& workload) {
  Costs theirs;
  Costs ours;
  for (int round = 0; round < workload.rounds; ++round) {
    if (round % 2 == 0) measure(workload.libuv, workload.count, theirs);
    measure(workload.loopcore, workload.count, ours);
    if (round % 2 == 1) measure(workload.libuv, workload.count, theirs);
  }
  const double wall = median_ratio(ours.wall, theirs.wall);
  const double cpu = median_ratio(ours.cpu, theirs.cpu);
  const bool met = std::max(wall, cpu) <= workload.allowed_ratio;
  std::printf("%-18s %7.0f %8.0f %6.2f   %7.0f %8.0f %6.2f   %.2f %s\n", workload.name, median(theirs.wall),
              median(ours.wall), wall, median(theirs.cpu), median(ours.cpu), cpu, workload.allowed_ratio,
              met ? "met" : "MISSED");
  return met;
}

std::uint64_t record_events(std::uint64_t count) {
  for (std::uint64_t event = 0; event < count; ++event) loopcore::detail::mark_polled(event);
  return count;
}

bool time_recorded_events() {
  constexpr double allowed_ns = 50;
  Costs costs;
  loopcore::journal::start();
  for (int round = 0; round < 51; ++round) {
    measure(record_events, loopcore::journal::ring_capacity, costs);
    // A dropped event would be cheaper than a recorded one.
    if (loopcore::journal::drain().at(0).dropped != 0) return false;
  }
  loopcore::journal::stop();
  const bool met = median(costs.cpu) <= allowed_ns;
  std::printf("\nA recorded event takes %.0f ns of CPU; target %.0f %s\n", median(costs.cpu), allowed_ns,
              met ? "met" : "MISSED");
  return met;
}

}  // namespace

int main() {
  using namespace bench;
  std::printf("Median ns per operation, against libuv %s\n\n", uv_version_string());
  std::printf("%-18s %23s   %23s\n", "", "wall time", "CPU time");
  std::printf("%-18s %7s %8s %6s   %7s %8s %6s   target\n", "", "libuv", "loopcore", "ratio", "libuv",
              "loopcore", "ratio");
  bool met = compare({"a million timers", on_libuv::timers, on_loopcore::timers, 1'000'000, 5, 1.0});
  met &= compare({"TCP ping-pong", on_libuv::ping_pong, on_loopcore::ping_pong, 2'000, 101, 1.0});
  met &= compare(
      {"pool round trips", on_libuv::pool_round_trips, on_loopcore::pool_round_trips, 1'000, 101, 1.0});
  met &= compare(
      {"empty iterations", on_libuv::empty_iterations, on_loopcore::empty_iterations, 20'000, 101, 1.1});
  met &= time_recorded_events();
  return met ? 0 : 1;
}
