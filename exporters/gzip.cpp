#include "exporters/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <new>

namespace loopscope::exporters {

Gzip::Gzip() : stream_(std::make_unique<z_stream>()) {
  constexpr int with_gzip_header = 16;
  constexpr int default_memory_level = 8;
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + with_gzip_header,
                   default_memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

Gzip::~Gzip() { deflateEnd(stream_.get()); }

std::string_view Gzip::compress(std::string_view bytes, bool is_last) {
  return run(bytes, is_last ? Z_FINISH : Z_NO_FLUSH);
}

std::string_view Gzip::compress_now(std::string_view bytes) { return run(bytes, Z_SYNC_FLUSH); }

std::string_view Gzip::run(std::string_view bytes, int flush) {
  constexpr uInt step = 16 << 10;
  stream_->next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream_->avail_in = static_cast<uInt>(bytes.size());
  packed_.clear();
  do {
    const std::size_t used = packed_.size();
    packed_.resize(used + step);
    stream_->next_out = reinterpret_cast<Bytef*>(&packed_[used]);
    stream_->avail_out = step;
    deflate(stream_.get(), flush);
    packed_.resize(packed_.size() - stream_->avail_out);
  } while (stream_->avail_out == 0);
  return packed_;
}

}  // namespace loopscope::exporters
