#include "probes/runtimes/python/layout.hpp"

#include <fmt/core.h>

namespace loopscope::probes::python {
namespace {

Layout layout_of_3_11() {
  return {.interpreters = 40,
          .runtime_gil = 360,
          .interpreter = {.threads = 16, .modules = 888, .is_collecting = 848},
          .thread = {.next = 8, .interpreter = 16, .newest_frame = 56, .own_id = 160, .dict = 128},
          .frame = {.code = 32,
                    .previous = 48,
                    .instruction = 56,
                    .owner = 69,
                    .is_entry = 68,
                    .code_name = 128,
                    .code_lines = 136,
                    .has_c_frames = 1,
                    .c_frame_current = 8},
          .frame_locals = 72,
          .code = {.file = 112, .first_line = 72, .local_names = 96, .instructions = 184},
          .coroutine_frame = 80,
          .task = {.size = 176, .state = 88, .awaited = 128, .coroutine = 136, .name = 144},
          .type_shared_keys = 872,
          .ascii_text = 48,
          .wide_text = 72};
}

Layout layout_of_3_12() {
  return {.interpreters = 40,
          .interpreter = {.threads = 72, .modules = 944, .gil = 384, .is_collecting = 312},
          .thread = {.next = 8, .interpreter = 16, .newest_frame = 56, .own_id = 144, .dict = 112},
          .frame = {.previous = 8,
                    .instruction = 56,
                    .owner = 70,
                    .code_name = 128,
                    .code_lines = 136,
                    .has_c_frames = 1},
          .frame_locals = 72,
          .code = {.file = 112, .first_line = 68, .local_names = 96, .instructions = 192},
          .coroutine_frame = 72,
          .task = {.size = 176, .state = 88, .awaited = 128, .coroutine = 136, .name = 144},
          .type_shared_keys = 880,
          .ascii_text = 40,
          .wide_text = 56};
}

/// From 3.13, _PyRuntime opens with _Py_DebugOffsets. Each group in it starts with the size of its struct.
/// These are the numbers of the words that differ between versions.
struct DebugWords {
  std::size_t interpreter_gc, thread, frame, code, unicode, gc;
};
constexpr DebugWords debug_words_of_3_13{10, 19, 28, 34, 67, 71};
constexpr DebugWords debug_words_of_3_14{11, 22, 31, 39, 77, 81};

std::optional<Layout> layout_by_debug_offsets(const Memory& memory, Address runtime, const DebugWords& at) {
  const auto all = memory.get<std::array<std::uint64_t, 96>>(runtime);
  constexpr std::size_t is_free_threaded = 2;
  if (!all || memory.text(runtime, word_size) != "xdebugpy" || (*all)[is_free_threaded] != 0)
    return std::nullopt;
  const auto& words = *all;
  const auto narrow = [&](std::size_t index) { return static_cast<__u16>(words.at(index)); };
  return Layout{.interpreters = words[5],
                .interpreter = {.threads = words[9],
                                .modules = words[at.interpreter_gc + 1],
                                .gil = words[at.interpreter_gc + 4],
                                .is_collecting = words[at.interpreter_gc] + words[at.gc + 1]},
                .thread = {.next = words[at.thread + 2],
                           .interpreter = words[at.thread + 3],
                           .newest_frame = words[at.thread + 4],
                           .own_id = words[at.thread + 6],
                           // In 3.13 it is the first field after the public ones.
                           .running_loop = words[at.thread]},
                .frame = {.code = narrow(at.frame + 2),
                          .previous = narrow(at.frame + 1),
                          .instruction = narrow(at.frame + 3),
                          .owner = narrow(at.frame + 5),
                          .code_name = narrow(at.code + 3),
                          .code_lines = narrow(at.code + 4)},
                .frame_locals = words[at.frame + 4],
                .code = {.file = words[at.code + 1],
                         .first_line = words[at.code + 5],
                         .local_names = words[at.code + 7],
                         .instructions = words[at.code + 9]},
                .coroutine_frame = 72,
                .task = {.size = 144, .state = 96, .awaited = 112, .coroutine = 120, .name = 128},
                .type_shared_keys = 880,
                .ascii_text = words[at.unicode + 3],
                .wide_text = words[at.unicode + 3] + 2 * word_size};
}

/// From 3.14, the _asyncio module has debug offsets too. It is a library of its own, or built in.
bool add_asyncio_offsets(const Module& python, const Modules& modules, Layout& layout) {
  struct AsyncioDebugOffsets {
    std::uint64_t task_size, name, awaited_by, is_task, awaited_by_is_set, coroutine, node;
    std::uint64_t interpreter_size, interpreter_tasks;
    std::uint64_t thread_size, running_loop, running_task, tasks;
  } found{};
  const Module* library = modules.defining("PyInit__asyncio");
  const auto section = (library != nullptr ? *library : python).elf->section(".AsyncioDebug");
  if (!section || section->bytes.size() < sizeof found) return false;
  std::memcpy(&found, section->bytes.data(), sizeof found);
  layout.task = {.size = found.task_size,
                 .state = found.awaited_by + word_size,
                 .awaited = found.coroutine - word_size,
                 .coroutine = found.coroutine,
                 .name = found.name,
                 .node = found.node};
  layout.thread.running_loop = found.running_loop;
  layout.thread.running_task = found.running_task;
  layout.thread.tasks = found.tasks;
  return true;
}

}  // namespace

std::optional<Layout> read_layout(const Module& python, const Modules& modules, const Memory& memory) {
  const std::uint64_t version =
      python.elf->constant<std::uint64_t>(python.elf->symbol("Py_Version")).value_or(0);
  const Address runtime = python.locate("_PyRuntime");
  std::optional<Layout> layout;
  switch (version >> 16) {
    case 0x030b:
      layout = layout_of_3_11();
      break;
    case 0x030c:
      layout = layout_of_3_12();
      break;
    case 0x030d:
      layout = layout_by_debug_offsets(memory, runtime, debug_words_of_3_13);
      break;
    case 0x030e:
      layout = layout_by_debug_offsets(memory, runtime, debug_words_of_3_14);
      if (layout && !add_asyncio_offsets(python, modules, *layout)) layout.reset();
      break;
    default:
      break;
  }
  if (!layout) return std::nullopt;
  layout->minor = static_cast<int>(version >> 16 & 0xff);
  layout->version = fmt::format("3.{}.{}", layout->minor, version >> 8 & 0xff);
  return layout;
}

}  // namespace loopscope::probes::python
