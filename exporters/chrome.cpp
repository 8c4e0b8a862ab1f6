// Every slice is one complete ("X") event, which carries its own arrows. Times are written from integers:
// going through a double would move them enough to break nesting.
#include "exporters/chrome.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "exporters/json.hpp"
#include "exporters/trace_export.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

class EventWriter final : public TimelineSink {
 public:
  explicit EventWriter(ByteSink& output) : output_(output) { put(R"({"traceEvents":[)"); }

  void on_process(std::int32_t pid, std::string_view name) override {
    if (name.empty()) return;
    begin_event("M", "process_name", {.pid = pid});
    put(R"(,"args":{"name":)");
    put_string(name);
    put("}}");
  }

  void on_track(ThreadId track, TrackKind kind, std::string_view name) override {
    begin_event("M", "thread_name", track);
    put(R"(,"args":{"name":)");
    put_string(name);
    put("}}");
    begin_event("M", "thread_sort_index", track);
    fmt::format_to(out(), R"(,"args":{{"sort_index":{}}}}})", static_cast<int>(kind));
  }

  void on_slice(ThreadId track, const Slice& slice) override {
    ++tally_.slices;
    begin_event("X", slice.name, track);
    fmt::format_to(out(), FMT_COMPILE(R"(,"cat":"{}")"), name_of(slice.kind));
    put_microseconds(R"(,"ts":)", slice.begin);
    put_length(slice.end - slice.begin);
    put_flow(slice.flow);
    put_arguments(slice);
    put("}");
  }

  void on_counter(ThreadId owner, std::string_view name, Time time, double value) override {
    begin_event("C", counter_group(owner), owner);
    put_microseconds(R"(,"ts":)", time);
    fmt::format_to(out(), FMT_COMPILE(R"(,"args":{{"{}":{}}}}})"), name, value);
  }

  void on_loss(Time time, const Lost& lost) override {
    ++tally_.slices;
    begin_event("i", loss_label(lost), {});
    put_microseconds(R"(,"ts":)", time);
    fmt::format_to(out(), R"(,"cat":"loss","s":"g","args":{{"count":{}}}}})", lost.count);
  }

  void finish(const Report& report, std::uint64_t jobs_not_followed) {
    fmt::format_to(out(), "\n],\n\"metadata\":{{");
    fmt::format_to(out(), R"("complete":{},)", report.complete);
    for_each_count(report, tally_, jobs_not_followed, [&](std::string_view name, std::uint64_t count) {
      fmt::format_to(out(), R"("{}":{},)", name, count);
    });
    put(R"("notes":[)");
    for (const std::string& note : report.notes) {
      if (&note != report.notes.data()) put(",");
      put_string(note);
    }
    put("]}}\n");
    flush();
  }

 private:
  fmt::appender out() { return fmt::appender(buffer_); }
  void put(std::string_view text) { buffer_.append(text); }

  void flush() {
    output_.write({buffer_.data(), buffer_.size()});
    buffer_.clear();
  }

  void put_string(std::string_view text) {
    // Nearly every name needs no escape, and the library's serialiser costs as much as the rest of an event.
    const auto plain = [](char letter) {
      return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    };
    if (!std::ranges::all_of(text, plain)) return put(json_string(text));
    fmt::format_to(out(), FMT_COMPILE("\"{}\""), text);
  }

  void put_microseconds(std::string_view key, Duration time) {
    fmt::format_to(out(), FMT_COMPILE("{}{}.{:03}"), key, time.count() / 1000, time.count() % 1000);
  }

  /// Some readers scale the nearest double and round down. A tenth of a nanosecond keeps them from falling
  /// short.
  void put_length(Duration length) {
    put_microseconds(R"(,"dur":)", length);
    const auto nanoseconds = static_cast<double>(length.count());
    if (nanoseconds / 1000 * 1000 < nanoseconds) put("1");
  }

  void begin_event(std::string_view type, std::string_view name, ThreadId thread) {
    if (buffer_.size() >= piece_bytes) flush();
    put(std::exchange(separator_, ",\n"));
    fmt::format_to(out(), FMT_COMPILE(R"({{"ph":"{}","pid":{},"tid":{},"name":)"), type,
                   static_cast<std::uint32_t>(thread.pid), static_cast<std::uint32_t>(thread.tid));
    put_string(name);
  }

  void put_flow(const Flow& flow) {
    if (flow.id == 0) return;
    fmt::format_to(out(), FMT_COMPILE(R"(,"bind_id":"0x{:x}")"), flow.id);
    if (flow.in) put(R"(,"flow_in":true)");
    if (flow.out) put(R"(,"flow_out":true)");
    tally_.flows += flow.in ? 1 : 0;
  }

  void put_value(bool value) { put(value ? "true" : "false"); }
  void put_value(std::int64_t value) { fmt::format_to(out(), FMT_COMPILE("{}"), value); }
  void put_value(std::string_view value) { put_string(value); }
  void put_value(Duration value) { put_microseconds("", value); }

  void put_arguments(const Slice& slice) {
    bool any = false;
    for_each_argument(slice, [&](std::string_view name, auto value) {
      put(std::exchange(any, true) ? "," : R"(,"args":{)");
      fmt::format_to(out(), FMT_COMPILE(R"("{}":)"), name);
      put_value(value);
    });
    if (any) put("}");
  }

  ByteSink& output_;
  fmt::memory_buffer buffer_;
  std::string_view separator_ = "\n";
  Tally tally_;
};

}  // namespace

ChromeTrace::ChromeTrace(ByteSink& output, Window window)
    : export_(std::make_unique<TraceExport<EventWriter>>(output, window)) {}

}  // namespace loopscope::exporters
