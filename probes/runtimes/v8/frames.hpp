#pragma once

#include <span>
#include <utility>

#include "probes/runtimes/snapshot.h"
#include "probes/runtimes/v8/functions.hpp"
#include "probes/runtimes/v8/positions.hpp"
#include "probes/runtimes/v8/promises.h"

namespace loopscope::probes::v8 {

/// Turns one isolate's JavaScript frames into functions, files and lines, in every tier of its compilers.
class Frames {
 public:
  Frames(const Memory& memory, const Layout& layout, const CodeLayout& code_layout, MapLoader load_map)
      : memory_(memory),
        layout_(layout),
        code_layout_(code_layout),
        functions_(code_layout, std::move(load_map)) {}

  v8_frame frame_in(const linked_frame& linked) const;
  bool is_javascript(const v8_frame& frame) const;
  /// For a frame whose code V8 has generated, but not from JavaScript.
  std::string_view name_of_generated(const v8_frame& frame) const;
  /// The frame's function, after those inlined at that point. Empty when it cannot be named for sure.
  /// `addresses` may lie in its compiled code, the likeliest first. `is_certain` says that the first one
  /// must.
  GeneratedStack describe(const v8_frame& frame, std::span<const Address> addresses, bool is_certain);
  /// A suspended function at its `await`, or a combinator such as Promise.all.
  GeneratedFrame describe(const v8_awaiter& awaiter);
  /// Where the function that has this SharedFunctionInfo starts.
  std::optional<GeneratedFrame> function_at(Value shared);
  Functions& functions() { return functions_; }
  /// True once after optimised code was met that has no position table, as Maglev's in some releases.
  bool take_missing_table() { return std::exchange(lacks_table_, false); }

 private:
  struct Compiled {
    Value code;
    std::int64_t offset = 0;
    std::int64_t size = 0;
  };

  std::optional<Compiled> find_code(const Heap& heap, Address address);
  std::vector<std::uint8_t> bytes_of(const Heap& heap, Value array, int data_offset) const;
  Value bytecode_of(const Heap& heap, Value shared) const;
  int position_in_bytecode(const Heap& heap, Value bytecode, std::int64_t offset) const;
  GeneratedStack describe_afresh(const v8_frame& frame, std::span<const Address> addresses, bool is_certain);
  GeneratedStack in_baseline_code(const Heap& heap, const v8_frame& frame, const Function& function,
                                  const Compiled& compiled) const;
  GeneratedStack in_optimised_code(const Heap& heap, const v8_frame& frame, const Function& function,
                                   const Compiled& compiled);

  const Memory& memory_;
  const Layout& layout_;
  const CodeLayout& code_layout_;
  Functions functions_;
  bool lacks_table_ = false;
  Value stream_map_;  ///< once known, it finds the start of any code
  std::map<std::tuple<std::uint64_t, std::uint32_t, std::uint32_t, Address, std::uint64_t>, GeneratedStack>
      described_;
  std::chrono::steady_clock::time_point described_since_;
};

}  // namespace loopscope::probes::v8
