// Bun and Deno, of which only the loops and native frames are seen.
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

constexpr Vocabulary javascript_words(std::string_view name, std::string_view title) {
  return {.name = name,
          .display_name = title,
          .subject = title,
          .language = "JavaScript",
          .off_loop = "a Worker",
          // Deno runs dozens of immediates between two polls.
          .slices = "with setTimeout between them",
          .startup_ends = "the entry script and its imports have run"};
}

}  // namespace

const Vocabulary& bun_vocabulary() {
  static constexpr Vocabulary words = javascript_words("bun", "Bun");
  return words;
}

const Vocabulary& deno_vocabulary() {
  static constexpr Vocabulary words = javascript_words("deno", "Deno");
  return words;
}

}  // namespace loopscope::trace
