#include "trace/analysis/wording/phrases.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;

}  // namespace

std::string spoken(Duration duration) {
  const double ms = std::chrono::duration<double, std::milli>(duration).count();
  if (duration >= 1s) return fmt::format("{:.2f} s", ms / 1000);
  return fmt::format("{:.{}f} ms", ms, duration < 10ms ? 1 : 0);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  constexpr std::uint64_t million = 1'000'000;
  if (count >= million) return fmt::format("{:.1f} million {}s", static_cast<double>(count) / million, noun);
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string held_the_loop(const Finding& stall) {
  const std::string_view qualifier = stall.held_before ? "at least " : stall.estimated ? "about " : "";
  std::string held = fmt::format("held the loop for {}{}", qualifier, spoken(stall.length()));
  if (!stall.phase) return held;
  if (*stall.phase == Phase::startup) return held + " at startup";
  if (*stall.phase == Phase::outside) return held + " outside its run";
  return fmt::format("{} in the {} phase", held, name_of(*stall.phase));
}

std::string gil_holder_text(const std::optional<NamedThread>& holder) {
  if (!holder) return "other threads";
  return fmt::format("thread {}{}", holder->tid, holder->name.empty() ? "" : " (" + holder->name + ")");
}

std::string had_run_in(std::uint64_t samples, const StallEvidence& evidence) {
  return fmt::format("had run in {} of {}", samples, counted(evidence.samples, "sample"));
}

}  // namespace loopscope::trace
