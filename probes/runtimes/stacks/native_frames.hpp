#pragma once

#include <map>
#include <vector>

#include "probes/process/elf/debug_info.hpp"
#include "probes/process/modules.hpp"
#include "probes/runtimes/stacks/frame_reader.hpp"

namespace loopscope::probes {

/// What a runtime knows of its own native code.
struct NativeCode {
  const Module* all_runtime = nullptr;  ///< a file that holds none of the user's code
  std::string_view linked_prefix;       ///< functions named so are the language's frames, not to be unwound
  std::string_view package_folder;      ///< a path that has this in it is a dependency's
  /// One with any of these in it is the runtime's, and so are the libraries that it needs.
  std::span<const std::string_view> runtime_folders;
};

/// Unwinds and names native code, with or without frame pointers.
class NativeFrames final : public FrameReader {
 public:
  /// Where unwinding stopped: at the end of the stack, or in code without tables, such as a language's own.
  struct End {
    Address program_counter;
    Address stack_pointer;
    bool has_moved = false;  ///< so the program counter is a return address
    bool is_cut = false;     ///< it ran out of the stack's copy, or of patience
  };

  NativeFrames(Modules& modules, const NativeCode& code);

  StackReading read(const Snapshot& taken) override;
  StackReading function_at(Address function) override;

  /// Appends the innermost frames of the snapshot. A frame pointer of zero is taken to be unknown. `ends`
  /// gets, for each of them, its caller's stack pointer.
  End unwind(const Snapshot& taken, trace::Stack& stack, std::vector<Address>* ends = nullptr);
  /// The function at the address, after any that are inlined there. Empty outside the process's files.
  const trace::Stack& frames_at(Address address);
  /// A quicker test, for a word that need be no address at all.
  bool is_in_known_file(Address address) const { return modules_.is_in_known_file(address); }

 private:
  struct Callee {
    Address function;
    FrameShape shape;
  };
  struct Caller {
    Address function;
    End outer;  ///< where it returns to
    Address frame_pointer;
  };

  trace::Stack describe(const Modules::Place& place);
  trace::Frame::Owner owner_of(const Module& module, std::string_view function);
  bool is_runtime_extension(const Module& module);
  bool is_linked(const Modules::Place& place) const;
  std::optional<UnwindRule> rule_at(Address address, bool is_innermost);
  Address guess_frame_pointer(const Memory& stack, Address program_counter, Address stack_pointer);
  std::optional<Callee> callee_before(Address return_address);
  std::optional<Caller> guess_caller_of_leaf(const Memory& stack, Address stack_pointer);

  Modules& modules_;
  NativeCode code_;
  std::vector<std::string> runtime_libraries_;
  std::map<const Module*, bool> runtime_extensions_;
  std::map<Address, trace::Stack> frames_;
  std::map<Address, std::optional<Callee>> callees_;
};

}  // namespace loopscope::probes
