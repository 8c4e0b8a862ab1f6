// What the runtimes have in common: each is native code in a process that can be read.
#pragma once

#include <mutex>
#include <set>

#include "probes/runtimes/runtime.hpp"
#include "probes/runtimes/stacks/native_frames.hpp"

namespace loopscope::probes {

/// A process with the files that it has loaded.
struct Program {
  std::shared_ptr<Process> process;
  std::shared_ptr<Modules> modules;
};

class NativeRuntime : public Runtime {
 public:
  NativeRuntime(Program program, const NativeCode& code)
      : program_(std::move(program)), native_frames_(*program_.modules, code) {}

  Process& process() const { return *program_.process; }
  const Memory& memory() const { return process().memory(); }
  Modules& modules() const { return *program_.modules; }
  NativeFrames& native_frames() { return native_frames_; }

  std::string job_kind(const job_facts& facts) override { return modules().literal_at({facts.literal_kind}); }
  std::string callback_name(const record& hit) override { return name_at({hit.value}); }
  std::vector<std::string> take_notes() override;
  std::vector<std::shared_ptr<const ElfFile>> files() const override;

  /// The name of a function, or of another object with a symbol.
  std::string name_at(Address address);
  /// Any thread may call it.
  void note_once(const std::string& text);

 private:
  Program program_;
  NativeFrames native_frames_;
  std::map<Address, std::string> names_;
  std::mutex notes_mutex_;
  std::vector<std::string> notes_;
  std::set<std::string> noted_;
};

/// Takes a loop's stacks. They are native, unless frame_reader is overridden.
class NativeLoop : public LoopReader {
 public:
  NativeLoop(NativeRuntime& runtime, pid_t tid) : runtime_(runtime), tid_(tid) {}

  std::string thread_name() override;
  Snapshot snapshot(const cpu_registers& registers) override;
  Snapshot snapshot_asleep(const Sleep& sleep) final;
  StackReading read_stack(const Snapshot& taken) override { return frame_reader().read(taken); }
  StackReading read_callback(Address callback) final { return frame_reader().function_at(callback); }

 protected:
  virtual FrameReader& frame_reader() { return runtime_.native_frames(); }
  NativeRuntime& runtime() const { return runtime_; }
  pid_t tid() const { return tid_; }

 private:
  NativeRuntime& runtime_;
  pid_t tid_;
};

}  // namespace loopscope::probes
