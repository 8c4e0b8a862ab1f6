#pragma once

#include <map>
#include <optional>

#include "probes/arch/code.hpp"
#include "probes/runtimes/libuv/internals.hpp"
#include "trace/event.hpp"

namespace loopscope::probes::libuv {

/// uv_run, taken apart. Compilers inline the pending and close phases into it, and lay its blocks out in any
/// order, so each call is placed by its target and by what runs after it.
class RunFunction {
 public:
  RunFunction(const ElfFile& elf, const Internals& internals);

  const Code& code() const { return code_; }
  /// Whether the call of every phase function was found.
  bool is_understood() const;
  /// The phase whose own function the instruction calls.
  std::optional<trace::Phase> phase_called_by(const Instruction& instruction) const;
  /// The phase that a thread is in while this return address is on its stack.
  std::optional<trace::Phase> phase_returning_to(LinkAddress address) const;
  bool returns_to(LinkAddress address) const { return phase_by_return_.contains(address); }
  /// The first phase function that runs after the instruction.
  std::optional<trace::Phase> next_phase_called(const Instruction& from) const;

 private:
  trace::Phase inlined_phase_of(const Instruction& call) const;

  Code code_;
  std::map<LinkAddress, trace::Phase> phase_by_function_;
  std::map<LinkAddress, trace::Phase> phase_by_return_;
};

}  // namespace loopscope::probes::libuv
