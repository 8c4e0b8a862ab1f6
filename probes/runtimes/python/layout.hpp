// Where each version of CPython keeps the fields that are read. The offsets are the same on both CPUs.
#pragma once

#include <optional>
#include <string>

#include "probes/process/modules.hpp"
#include "probes/runtimes/python/hooks.h"

namespace loopscope::probes::python {

/// Those that no version has moved.
namespace offset {
inline constexpr std::uint64_t type = 8;
inline constexpr std::uint64_t length = 16;  ///< of a tuple, a list, a string, bytes, a deque or a dict
/// What a cell, a weak reference, a method, a partial or a wrapper holds, or a float or an epoll's number.
inline constexpr std::uint64_t content = 16;
inline constexpr std::uint64_t type_name = 24;
inline constexpr std::uint64_t type_instance_size = 32;
inline constexpr std::uint64_t type_flags = 168;
inline constexpr std::uint64_t type_base = 256;
inline constexpr std::uint64_t type_dict_offset = 288;
inline constexpr std::uint64_t bound_self = 24;  ///< of a method, built in or not
inline constexpr std::uint64_t function_code = 48;
inline constexpr std::uint64_t function_closure = 72;
inline constexpr std::uint64_t partial_arguments = 24;
inline constexpr std::uint64_t set_used = 24;
inline constexpr std::uint64_t future_loop = 16;
inline constexpr std::uint64_t future_first_callback = 24;
inline constexpr std::uint64_t future_other_callbacks = 40;
}  // namespace offset

/// Each is zero in a version that lacks the field.
struct Layout {
  int minor = 0;
  std::string version;  ///< such as "3.12.4"

  std::uint64_t interpreters = 0;  ///< in _PyRuntime: the newest, and then the main one
  std::uint64_t runtime_gil = 0;   ///< likewise
  struct {
    std::uint64_t threads, modules, gil, is_collecting;
  } interpreter{};
  struct {
    std::uint64_t next, interpreter, newest_frame, own_id, dict, running_loop, running_task, tasks;
  } thread{};
  python_frame_layout frame{};
  std::uint64_t frame_locals = 0;
  std::uint64_t frame_stack_top = 64;
  struct {
    std::uint64_t file, first_line, local_names, instructions;
  } code{};
  std::uint64_t coroutine_frame = 0;
  struct {
    std::uint64_t size, state, awaited, coroutine, name, node;
  } task{};
  std::uint64_t type_shared_keys = 0;
  std::uint64_t ascii_text = 0;
  std::uint64_t wide_text = 0;
};

/// Empty for a version that is not known, and for a build without a GIL.
std::optional<Layout> read_layout(const Module& python, const Modules& modules, const Memory& memory);

}  // namespace loopscope::probes::python
