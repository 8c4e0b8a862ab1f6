#pragma once

#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace loopscope::exporters {

/// Makes one gzip member: some readers of traces stop after the first.
class Gzip {
 public:
  Gzip();
  ~Gzip();

  /// The next bytes of the member, which may be none. They last until the next call.
  std::string_view compress(std::string_view bytes, bool is_last);
  /// The same, but it holds nothing back.
  std::string_view compress_now(std::string_view bytes);

 private:
  std::string_view run(std::string_view bytes, int flush);

  std::unique_ptr<z_stream_s> stream_;
  std::string packed_;
};

}  // namespace loopscope::exporters
