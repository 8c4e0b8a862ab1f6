// Every slice is one complete ("X") event, which carries its own arrows. Times are written from integers:
// going through a double would move them enough to break nesting.
#include "exporters/chrome.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "exporters/json.hpp"
#include "exporters/text/words.hpp"
#include "trace/analysis/analysis.hpp"
#include "trace/analysis/timeline.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

constexpr std::size_t piece_bytes = std::size_t{256} * 1024;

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
    ++slices_;
    begin_event("X", slice.name, track);
    fmt::format_to(out(), FMT_COMPILE(R"(,"cat":"{}")"), name_of(slice.kind));
    put_microseconds(R"(,"ts":)", slice.begin);
    put_microseconds(R"(,"dur":)", slice.end - slice.begin);
    put_flow(slice.flow);
    put_arguments(slice);
    put("}");
  }

  void on_counter(ThreadId owner, std::string_view name, Time time, double value) override {
    // Counters belong to a process, so a loop's carry its tid in their name.
    begin_event("C", owner.tid == 0 ? "pool" : "loop " + fmt::to_string(owner.tid), owner);
    put_microseconds(R"(,"ts":)", time);
    fmt::format_to(out(), FMT_COMPILE(R"(,"args":{{"{}":{}}}}})"), name, value);
  }

  void on_loss(Time time, const Lost& lost) override {
    ++slices_;  // Perfetto stores an instant as a slice
    begin_event("i", fmt::format("lost {}", name_of(lost.what)), {});
    put_microseconds(R"(,"ts":)", time);
    fmt::format_to(out(), R"(,"cat":"loss","s":"g","args":{{"count":{}}}}})", lost.count);
  }

  void finish(const Report& report, std::uint64_t jobs_not_followed) {
    fmt::format_to(out(), "\n],\n\"metadata\":{{");
    fmt::format_to(out(), R"("complete":{},"slices":{},"flows":{},)", report.complete, slices_, flows_);
    for (std::size_t index = 0; index < loss_names.size(); ++index) {
      fmt::format_to(out(), R"("lost_{}":{},)", loss_names[index], report.losses[index]);
    }
    fmt::format_to(out(), R"("jobs_not_followed":{},"findings_dropped":{},"notes":[)", jobs_not_followed,
                   report.findings_dropped);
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
    flows_ += flow.in ? 1 : 0;
  }

  void put_arguments(const Slice& slice) {
    if (const Frame* function = slice.function) {
      fmt::format_to(out(), R"(,"args":{{"file":{},"line":{}}})", json_string(function->file),
                     function->line);
      return;
    }
    if (!slice.unfinished && !slice.waited && slice.finding == nullptr) return;
    put(slice.unfinished ? R"(,"args":{"unfinished":true)" : R"(,"args":{"unfinished":false)");
    if (slice.waited) put_microseconds(R"(,"waited_us":)", *slice.waited);
    if (const Finding* finding = slice.finding) {
      fmt::format_to(out(), R"(,"tid":{},"estimated":{},"summary":{},"advice":{})", finding->thread.tid,
                     finding->estimated, json_string(finding->summary), json_string(finding->advice));
      if (finding->culprit)
        fmt::format_to(out(), R"(,"culprit":{})", json_string(frame_text(finding->culprit->frame)));
      if (finding->phase) fmt::format_to(out(), R"(,"phase":"{}")", name_of(*finding->phase));
    }
    put("}");
  }

  ByteSink& output_;
  fmt::memory_buffer buffer_;
  std::string_view separator_ = "\n";
  std::uint64_t slices_ = 0;
  std::uint64_t flows_ = 0;
};

}  // namespace

struct ChromeTrace::State {
  explicit State(ByteSink& output) : writer(output) {}

  EventWriter writer;
  Timeline timeline{writer};
  Analysis analysis;
};

ChromeTrace::ChromeTrace(ByteSink& output) : state_(std::make_unique<State>(output)) {}
ChromeTrace::~ChromeTrace() = default;

void ChromeTrace::on_event(const Event& event) {
  state_->timeline.on_event(event);
  state_->analysis.on_event(event);
}

void ChromeTrace::finish() {
  const Report report = state_->analysis.report();
  state_->timeline.finish(report.findings);
  state_->writer.finish(report, state_->timeline.jobs_not_followed());
}

}  // namespace loopscope::exporters
