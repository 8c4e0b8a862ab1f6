// The reader, the analysis and every exporter, on a recording that the input makes in one of five ways.
#include <sys/mman.h>
#include <zstd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>

#include "exporters/formats.hpp"
#include "exporters/text/report.hpp"
#include "trace/descriptor.hpp"
#include "trace/error.hpp"
#include "trace/recording/chunk_encoder.hpp"
#include "trace/recording/format.hpp"
#include "trace/recording/reader.hpp"
#include "trace/recording/writer.hpp"

namespace {

using namespace loopscope;
using namespace loopscope::trace;
using namespace std::chrono_literals;

void insist(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "broken: %s\n", what);
  std::abort();
}

/// Reads any bytes as events, with values that are mostly small enough to meet each other.
class EventSource {
 public:
  explicit EventSource(std::string_view bytes) : rest_(bytes) {}

  std::uint8_t byte() {
    if (rest_.empty()) return 0;
    const auto value = static_cast<std::uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return value;
  }

  /// Up to half a second, or now and then a power of two up to the format's limit.
  Duration length() {
    constexpr std::array<Duration, 4> steps{0ns, 1ns, 100us, 8ms};
    const std::uint8_t value = byte();
    if (value == UINT8_MAX) return Duration(std::int64_t{1} << (byte() % 59));
    return steps.at(value % steps.size()) * (value / steps.size());
  }

  std::string_view rest() const { return rest_; }

  std::vector<Event> events() {
    std::vector<Event> list;
    list.push_back({{}, {}, RecordingBegan{.stall_threshold = 20ms, .sample_rate = byte() % 2 * 100U}});
    list.push_back({{}, {1, 0}, ProcessFound{"app", "node", ""}});
    list.push_back({{}, {1, 1}, LoopFound{"main", Phase::poll_wait}});
    Time now{};
    while (!rest_.empty()) {
      now = std::min(now + length(), format::max_time);
      constexpr std::array<ThreadId, 8> threads{
          {{1, 1}, {1, 1}, {1, 1}, {1, 1}, {1, 2}, {1, 0}, {2, 2}, {-1, INT32_MAX}}};
      const ThreadId thread = threads.at(byte() % threads.size());
      list.push_back({now, thread, payload(std::make_index_sequence<std::variant_size_v<Payload>>{})});
    }
    list.push_back({now, {}, RecordingEnded{}});
    return list;
  }

  std::string recording() {
    StringSink bytes;
    RecordingWriter writer(bytes);
    for (const Event& event : events()) writer.on_event(event);
    return bytes.text;
  }

 private:
  template <std::size_t... Index>
  Payload payload(std::index_sequence<Index...> /*all*/) {
    static const std::array blanks{Payload(std::in_place_index<Index>)...};
    Payload chosen = blanks.at(byte() % blanks.size());
    std::visit([this](auto& value) { this->fill(value); }, chosen);
    return chosen;
  }

  void fill(Duration& value) { value = byte() == UINT8_MAX ? -length() : length(); }
  void fill(std::string& text) {
    constexpr std::array words{"", "fs.stat", "/a/node_modules/b.js", "</script>\x1b\"\\", "\xf0\x9f"};
    const std::size_t choice = byte() % (words.size() + 1);
    text = choice < words.size() ? words.at(choice) : std::string(rest_.substr(0, 4));
  }
  template <class T>
  void fill(std::optional<T>& value) {
    if (byte() % 4 != 0) fill(value.emplace());
  }
  template <class T>
  void fill(std::vector<T>& list) {
    list.resize(byte() % 4);
    for (T& element : list) fill(element);
  }
  template <class T>
  void fill(T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(byte() % format::value_count(T{}));
    } else if constexpr (std::is_same_v<T, bool>) {
      value = byte() % 2 != 0;
    } else if constexpr (std::is_integral_v<T>) {
      const std::uint8_t choice = byte();
      value = choice < 224 ? choice % 5 : std::numeric_limits<T>::max() >> (choice - 224);
    } else {
      format::with_fields(value, [&](auto&... fields) { (fill(fields), ...); });
    }
  }

  std::string_view rest_;
};

std::string as_word(std::size_t value) {
  std::string bytes;
  for (std::size_t index = 0; index < format::word_size; ++index)
    bytes += static_cast<char>(value >> (8 * index));
  return bytes;
}

std::string file_header(std::uint32_t version = format::version) {
  return std::string(format::magic) + as_word(version);
}

/// Gets `bytes` past the checksum, to the decoder.
std::string as_chunk(std::string_view bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), 0);
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
  return as_word(packed.size()) + packed;
}

/// A valid chunk of today's format, with a few bytes changed beneath its checksum.
std::string damaged_chunk(EventSource& source) {
  const std::size_t place = source.byte();
  const std::size_t length = source.byte() % 4;
  const std::size_t new_length = source.byte() % 4;
  const std::string change(source.rest().substr(0, new_length));
  ChunkEncoder chunk;
  for (const Event& event : source.events()) chunk.add(event);
  std::string bytes(chunk.bytes());
  return as_chunk(bytes.replace(place * bytes.size() / 256, length, change));
}

std::string recording_from(EventSource& source) {
  switch (source.byte() % 8) {
    case 0:
      return file_header() + as_chunk(source.rest());
    case 1: {
      std::string bytes = EventSource(source.rest()).recording();
      const std::size_t place = source.byte() * bytes.size() / 256;
      return bytes.replace(place, source.byte(), source.rest().substr(0, source.byte() % 8));
    }
    case 2:
      return file_header(1) + as_chunk(source.rest());
    case 3:
      return file_header() + damaged_chunk(source);
    default:
      return source.recording();
  }
}

bool is_protobuf(const std::string& bytes) {
  try {
    for (protozero::pbf_reader message(bytes); message.next();) message.skip();
    return true;
  } catch (...) {
    return false;
  }
}

void check_document(std::string_view format, const std::string& text) {
  const auto is_control = [](char letter) { return letter >= 0 && letter < ' ' && letter != '\n'; };
  insist(std::ranges::none_of(text, is_control), "text holds no control character");
  if (format == "json" || format == "chrome" || format == "cpuprofile")
    insist(nlohmann::json::accept(text), "it is JSON");
  if (format == "chrome")
    insist(text.find(R"("ts":-)") == text.npos && text.find(R"("dur":-)") == text.npos,
           "no time is negative");
  if (format == "cpuprofile")
    insist(text.find('-', text.rfind(R"("startTime")")) == text.npos, "time never goes back");
  if (format != "html") return;
  insist(text.size() < 5'000'000, "the page is under 5 MB");
  const std::size_t data = text.find('>', text.find("<script")) + 1;
  insist(nlohmann::json::accept(text.substr(data, text.find('<', data) - data)),
         "the page's data is JSON with no tag in it");
}

void read_in_every_way(const std::string& path, Window window) {
  Analysis analysis({}, window);
  replay(path, analysis);
  check_document("text", exporters::text_report(analysis.report()));
  for (const exporters::Format& format : exporters::formats()) {
    StringSink output;
    const auto exporter = format.open(output, window);
    replay(path, *exporter);
    exporter->finish();
    if (format.is_binary) {
      insist(is_protobuf(output.text), "it is a row of protobuf fields");
    } else {
      check_document(format.name, output.text);
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  EventSource source({reinterpret_cast<const char*>(data), size});
  Window window{.from = source.length()};
  if (const Duration length = source.length(); length > 0ns) window.to = window.from + 10 * length;
  const std::string bytes = recording_from(source);

  const Descriptor file(memfd_create("recording", MFD_CLOEXEC));
  insist(write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes), "the recording is written");
  try {
    read_in_every_way("/proc/self/fd/" + std::to_string(file.get()), window);
  } catch (const Error&) {
    insist(!bytes.starts_with(file_header()) && !bytes.starts_with(file_header(1)),
           "only a bad header is refused");
  }
  return 0;
}
