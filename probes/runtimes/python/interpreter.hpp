#pragma once

#include <bit>

#include "probes/runtimes/native_runtime.hpp"
#include "probes/runtimes/python/codes.hpp"

namespace loopscope::probes::python {

inline python_frame as_python(const linked_frame& frame) { return std::bit_cast<python_frame>(frame); }

/// Whether it is the function that runs one iteration of asyncio's own loop, or a package's patch for that.
inline bool runs_iteration(const trace::Frame& frame) {
  return frame.function == "BaseEventLoop._run_once" ||
         (frame.function == "_run_once" && frame.file.find("asyncio") != std::string::npos &&
          frame.owner == trace::Frame::Owner::dependency);
}

/// A process's main interpreter, once it has imported asyncio. What takes or gives a thread's id asks the
/// process, and is for the tracer's thread. Any thread may use the rest.
class Interpreter {
 public:
  /// Where asyncio keeps its tasks up to 3.13, for all loops together.
  struct TaskTables {
    Address current;    ///< a dict, by loop
    Address scheduled;  ///< a WeakSet
  };

  /// Null unless the layout is known, and fits what the process holds.
  static std::unique_ptr<Interpreter> open(const Program& program, const Module& python);
  Interpreter(const Program& program, const Module& python, Layout layout);

  Process& process() const { return process_; }
  const Module& file() const { return python_; }
  const Layout& layout() const { return layout_; }
  Objects objects(const Memory& memory) const { return {memory, layout_, *cache_}; }
  Objects objects() const { return objects(process_.memory()); }
  Codes& codes() const { return *codes_; }
  const TaskTables& task_tables() const { return task_tables_; }
  /// Null unless it has been imported.
  Address module_named(std::string_view name) const;

  /// The newest first.
  std::vector<Address> thread_states() const;
  /// Null for a thread that runs no Python.
  Address state_of(pid_t tid) const;
  std::optional<pid_t> thread_of(Address state) const;
  /// The event loop that the thread is running, or null.
  Address running_loop(Address state) const;
  /// Adds what a snapshot of the thread needs.
  void add_addresses(Address state, loop_addresses& addresses) const;
  /// Its Python frames alone. The thread runs on, so the innermost may have returned already.
  Snapshot snapshot_of(Address state) const;
  /// The innermost that passes.
  std::optional<python_frame> find_frame(const Snapshot& taken, bool (*is_wanted)(const trace::Frame&)) const;
  /// That of the threading.Thread whose frames these are. Empty for any other thread.
  std::string thread_name_in(const Snapshot& taken) const;
  bool is_gil_wait(const Sleep& sleep) const;
  /// Empty for any other sleep.
  std::optional<GilWait> gil_wait(Address state, const Sleep& sleep) const;

 private:
  bool has_layout_right();

  Process& process_;
  const Module& python_;
  Layout layout_;
  std::unique_ptr<ObjectCache> cache_ = std::make_unique<ObjectCache>();
  std::unique_ptr<Codes> codes_;
  Address address_;
  Address gil_;
  TaskTables task_tables_;
  std::optional<pid_t> own_pid_;
};

}  // namespace loopscope::probes::python
