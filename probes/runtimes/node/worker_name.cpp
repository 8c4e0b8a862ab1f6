#include "probes/runtimes/node/worker_name.hpp"

namespace loopscope::probes::node {
namespace {

/// As libstdc++ lays one out. Empty for anything else.
std::optional<std::string> read_std_string(const Memory& memory, Address at) {
  struct Head {
    Address data;
    std::uint64_t size, capacity;
  };
  constexpr std::uint64_t room_within = 15, longest_kept = 200;
  const auto head = memory.get<Head>(at);
  if (!head || head->size > (head->data == at + offsetof(Head, capacity) ? room_within : head->capacity) ||
      memory.get<char>(head->data + head->size) != '\0')
    return std::nullopt;
  const std::string text = memory.text(head->data, longest_kept);
  return text.size() == std::min(head->size, longest_kept) ? std::optional(text) : std::nullopt;
}

}  // namespace

std::string worker_name(const Memory& memory, const Build& build, Address loop) {
  constexpr std::size_t searched_words = 128;
  constexpr std::uint64_t largest_stack = std::uint64_t{1} << 30;
  // The loop lies on its thread's stack, in a WorkerThreadData, just after the pointer to the Worker.
  const Address worker = memory.pointer(loop - word_size);
  if (!build.worker_vtable || memory.pointer(worker) != build.worker_vtable) return {};
  // Its fields differ between releases, but the name always follows the limit of that stack.
  Address field = worker;
  for (const Address word : memory.words(worker, searched_words)) {
    field = field + word_size;
    if (word >= loop || loop - word > largest_stack) continue;
    // Later releases have a default.
    if (const auto name = read_std_string(memory, field)) return *name == "WorkerThread" ? "" : *name;
  }
  return {};
}

}  // namespace loopscope::probes::node
