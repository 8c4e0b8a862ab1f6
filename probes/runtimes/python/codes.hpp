#pragma once

#include "probes/runtimes/python/objects.hpp"
#include "trace/event.hpp"

namespace loopscope::probes::python {

/// Names frames and functions by their code objects, each of which is read once. Any thread may use it.
class Codes {
 public:
  /// Where a process's code comes from, which says whose it is.
  struct Origins {
    std::string standard_library;   ///< its folder
    bool runs_from_string = false;  ///< the program was given with -c, or on standard input
  };

  Codes(const Layout& layout, Origins origins) : layout_(layout), origins_(std::move(origins)) {}

  /// Empty if it holds no code object, as when it was read while it changed.
  std::optional<trace::Frame> describe(const Objects& objects, const python_frame& frame);
  /// Likewise where a function starts.
  std::optional<trace::Frame> describe_function(const Objects& objects, Address function);
  /// Where a frame keeps the variable. Null if its code has none of that name.
  Address place_of_local(const Objects& objects, const python_frame& frame, std::string_view name) const;

 private:
  struct Code {
    trace::Frame start;
    std::string line_table;
  };
  using Key = std::array<std::uint64_t, 3>;

  std::optional<Code> read(const Objects& objects, const python_frame& frame) const;
  trace::Frame::Owner owner_of(std::string_view file) const;

  const Layout& layout_;
  Origins origins_;
  std::mutex mutex_;
  std::map<Key, Code> codes_;
  std::size_t bytes_ = 0;  ///< that those hold
};

/// What a frame's variable or stack refers to.
inline Address reference_at(const Memory& memory, Address place) {
  return {place ? memory.pointer(place).value & ~std::uint64_t{PYTHON_REFERENCE_TAGS} : 0};
}

}  // namespace loopscope::probes::python
