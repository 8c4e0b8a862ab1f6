#pragma once

#include <string>
#include <string_view>

namespace loopscope::trace {

/// Where a recording or an export goes. Callers write large pieces: a sink need not buffer.
class ByteSink {
 public:
  virtual ~ByteSink() = default;
  /// Writes all of `bytes`, or throws Error.
  virtual void write(std::string_view bytes) = 0;
};

class StringSink final : public ByteSink {
 public:
  void write(std::string_view bytes) override { text.append(bytes); }
  std::string text;
};

}  // namespace loopscope::trace
