#include "trace/recording/writer.hpp"

#include <endian.h>
#include <fmt/core.h>
#include <zstd.h>

#include <utility>

#include "trace/error.hpp"
#include "trace/recording/chunk_encoder.hpp"

namespace loopscope::trace {
namespace {

constexpr std::size_t full_chunk_size = 256 << 10;
constexpr Duration full_chunk_span = std::chrono::seconds(1);
constexpr int compression_level = 1;

std::string word(std::size_t value) {
  const std::uint32_t little_endian = htole32(static_cast<std::uint32_t>(value));
  return {reinterpret_cast<const char*>(&little_endian), format::word_size};
}

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) {
    throw Error(fmt::format("cannot compress the recording: {}", ZSTD_getErrorName(result)));
  }
  return result;
}

}  // namespace

struct RecordingWriter::State {
  explicit State(ByteSink& sink) : output(sink) {
    if (!zstd) throw std::bad_alloc();
    checked(ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_compressionLevel, compression_level));
    checked(ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_checksumFlag, 1));
  }

  void write_chunk() {
    const ChunkEncoder full = std::exchange(chunk, {});
    const std::string_view bytes = full.bytes();
    packed.resize(format::word_size + ZSTD_compressBound(bytes.size()));
    const std::size_t size =
        checked(ZSTD_compress2(zstd.get(), &packed[format::word_size], packed.size() - format::word_size,
                               bytes.data(), bytes.size()));
    packed.replace(0, format::word_size, word(size));
    packed.resize(format::word_size + size);
    output.write(packed);
  }

  ByteSink& output;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd{ZSTD_createCCtx(), &ZSTD_freeCCtx};
  ChunkEncoder chunk;
  Time chunk_began{};
  Time latest{};
  std::string packed;
};

RecordingWriter::RecordingWriter(ByteSink& output) : state_(std::make_unique<State>(output)) {
  output.write(std::string(format::magic) + word(format::version));
}

RecordingWriter::~RecordingWriter() = default;

void RecordingWriter::on_event(const Event& event) {
  State& state = *state_;
  // The reader takes a step back in time for damage, which would cost the rest of the recording.
  if (event.time < state.latest) return on_event({state.latest, event.thread, event.payload});
  state.latest = event.time;
  if (state.chunk.bytes().empty()) state.chunk_began = event.time;
  state.chunk.add(event);
  if (state.chunk.bytes().size() >= full_chunk_size || event.time - state.chunk_began >= full_chunk_span ||
      std::holds_alternative<RecordingBegan>(event.payload) ||
      std::holds_alternative<RecordingEnded>(event.payload)) {
    state.write_chunk();
  }
}

}  // namespace loopscope::trace
