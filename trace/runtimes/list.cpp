// The runtimes that have a vocabulary. Each is defined in the file that has its name.
#include <array>

#include "trace/runtimes/vocabulary.hpp"

#define LOOPSCOPE_RUNTIMES(RUNTIME) \
  RUNTIME(node)                     \
  RUNTIME(python)                   \
  RUNTIME(bun)                      \
  RUNTIME(deno)                     \
  RUNTIME(libuv)                    \
  RUNTIME(loopcore)

namespace loopscope::trace {

#define RUNTIME(name) const Vocabulary& name##_vocabulary();
LOOPSCOPE_RUNTIMES(RUNTIME)
#undef RUNTIME

std::span<const Vocabulary* const> vocabularies() {
#define RUNTIME(name) &name##_vocabulary(),
  static const std::array all{LOOPSCOPE_RUNTIMES(RUNTIME)};
#undef RUNTIME
  return all;
}

}  // namespace loopscope::trace
