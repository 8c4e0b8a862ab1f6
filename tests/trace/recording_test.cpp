#include <gtest/gtest.h>
#include <sys/fsuid.h>
#include <zstd.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "tests/support/scratch_folder.hpp"
#include "trace/analysis/analysis.hpp"
#include "trace/error.hpp"
#include "trace/recording/chunk_encoder.hpp"
#include "trace/recording/reader.hpp"
#include "trace/recording/writer.hpp"

namespace loopscope::trace {
namespace {

using namespace std::chrono_literals;
using Events = std::vector<Event>;
constexpr std::size_t header_size = format::magic.size() + format::word_size;

/// What recordings/v1.loop holds.
Events one_of_each_in_version_1() {
  const std::vector<Payload> payloads{
      RecordingBegan{1'800'000'000s, 100ms, "bpf"},
      Heartbeat{},
      Lost{Loss::stack_samples, 3},
      Note{std::string("any\0\xff bytes", 11)},
      ProcessFound{"node app.js", "node", "22.1.0"},
      DetailChanged{Detail::callbacks},
      LoopFound{"main", Phase::timers, 2s},
      PhaseBegan{Phase::outside},
      IterationBegan{},
      Polled{7},
      TimerFired{-3us},
      QueueDepth{Queue::active_requests, UINT64_MAX},
      LoopSampled{10ms, 4ms, true, 12, Phase::check},
      CallbackBegan{"main"},
      DrainBegan{Queue::microtask},
      DrainEnded{},
      CallbackEnded{},
      StallSample{true, 5ms, 1, std::nullopt, 3, 4, true},
      JobSubmitted{0x7f00'0000'1000, "dns.lookup", true},
      JobStarted{5},
      JobFinished{},
      JobCallbackBegan{6},
      JobCallbackEnded{},
      PoolSampled{4, 3, 9, 8, 2, 1s, {{"dns.lookup", 8}, {"zlib", 1}}, {{"zlib", 1}}},
      StackSample{Activity::gc, 2ms, {{"f", "/a.js", 3, 4, Frame::Owner::dependency, false, true, 2}}},
      Blocked{"read", "file /etc/hosts"},
      Throttled{"20 ms of every 100 ms"},
      LoopAwake{100ms, 90ms, 5000, 7, std::nullopt, "a pending setImmediate", true},
      JobOrigin{"zlib", {{.function = "main", .native = true}}},
      LoopEnded{},
      ProcessEnded{},
      RecordingEnded{}};
  Events events;
  events.reserve(payloads.size());
  for (int i = 0; const Payload& payload : payloads) {
    events.push_back({i * 300ms, {41, 41 + i % 3}, payload});
    ++i;
  }
  return events;
}

/// What recordings/v2.loop holds: those, with the fields and the payloads that came with version 2.
Events one_of_each_in_version_2() {
  Events events = one_of_each_in_version_1();
  for (Event& event : events) {
    if (auto* began = std::get_if<RecordingBegan>(&event.payload)) began->sample_rate = 99;
    if (auto* sample = std::get_if<StackSample>(&event.payload)) {
      sample->phase = Phase::check;
      sample->stack.front().recursive = true;
    }
  }
  const LoopWoken woken{250ms, 200, Waker::empty_jobs, {{.function = "flush"}}};
  events.insert(events.end() - 1, {events.back().time, {41, 41}, woken});
  return events;
}

/// Those, with what has been added to version 2 since.
Events one_of_each() {
  Events events = one_of_each_in_version_2();
  for (const Payload& payload :
       {Payload(Paused{"a debugger"}), Payload(ProcessFound{"jest", "node", "", "jest", {"express", "pino"}}),
        Payload(PoolSampled{.on_cpu = 2s, .waiting_for_cpu = 1s, .blocked = Blocked{"openat", "file /x"}}),
        Payload(StackSample{.awaiting = {{.function = "handler", .async = true}},
        .request = Request{"GET", "/a/7", "/a/:id", "4bf9", "r-7"}}),
        Payload(JobOrigin{.awaiting = {{.async = true}}, .request = Request{"PUT", "/"}}),
        Payload(
            StackSample{.activity = Activity::gil_wait, .task = "Task-1", .gil_holder = NamedThread{7, "t"}}),
        Payload(PoolSampled{.has_no_job_events = true}), Payload(QueueDepth{Queue::tasks, 3}),
        Payload(ProcessEnded{1, "SIGKILL"})}) {
    events.insert(events.end() - 1, {events.back().time, {41, 41}, payload});
    events.back().time += 1s;
  }
  return events;
}

/// Payloads of any kind in any order, with values that are small enough to meet each other, or extreme.
class RandomEvents {
 public:
  explicit RandomEvents(unsigned seed) : random_(seed) {}

  Events make(int count) {
    const Events kinds = one_of_each();
    Events events{kinds.front()};
    for (Time now{}; count > 0; --count) {
      now += below(8) == 0 ? below(150) * 1ms : below(1000) * 1us;
      Payload payload = kinds[1 + below(kinds.size() - 2)].payload;
      if (std::holds_alternative<ProcessEnded>(payload) && below(20) != 0) continue;
      std::visit([this](auto& value) { fill(value); }, payload);
      events.push_back({now, {41, 41 + below(2)}, payload});
    }
    events.push_back({events.back().time, {}, RecordingEnded{}});
    return events;
  }

 private:
  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  void fill(Duration& value) {
    value = below(20) == 0 ? (below(3) - 1) * format::max_time : below(200) * 1ms;
  }
  void fill(std::string& text) { text.assign(below(3), static_cast<char>(below(256))); }
  template <class T>
  void fill(std::optional<T>& value) {
    value.reset();
    if (below(4) != 0) fill(value.emplace());
  }
  template <class T>
  void fill(std::vector<T>& list) {
    list.resize(below(3));
    for (T& element : list) fill(element);
  }
  template <class T>
  void fill(T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(below(format::value_count(T{})));
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(below(20) == 0 ? random_() : below(4));
    } else {
      format::with_fields(value, [&](auto&... fields) { (fill(fields), ...); });
    }
  }

  std::mt19937_64 random_;
};

std::string encode(const Events& events) {
  StringSink sink;
  RecordingWriter writer(sink);
  for (const Event& event : events) writer.on_event(event);
  return sink.text;
}

Events read(const std::filesystem::path& file) {
  struct Collector : EventSink {
    void on_event(const Event& event) override { events.push_back(event); }
    Events events;
  } collector;
  replay(file, collector);
  return collector.events;
}

/// Every announcement in order, checked to come in pairs.
std::vector<std::string> announcements(const Events& events) {
  std::vector<std::string> heard;
  std::set<std::uint64_t> open;
  Analysis analysis([&](Analysis::Moment moment, const Finding& finding) {
    if (moment == Analysis::Moment::revised) {
      EXPECT_TRUE(open.contains(finding.id));
      return;
    }
    EXPECT_TRUE(moment == Analysis::Moment::began ? open.insert(finding.id).second
                                                  : open.erase(finding.id) == 1);
    EXPECT_GE(finding.duration, 0ns);
    EXPECT_LE(finding.start + finding.duration, events.back().time);
    heard.push_back(finding.summary);
  });
  for (const Event& event : events) analysis.on_event(event);
  EXPECT_TRUE(open.empty());
  const Report report = analysis.report();
  EXPECT_EQ(2 * report.findings.size(), heard.size());
  for (const LoopReport& loop : report.loops) EXPECT_LE(loop.observed, report.duration);
  return heard;
}

class Recording : public testing::Test {
 protected:
  std::filesystem::path file_of(const std::string& bytes) const {
    std::filesystem::remove(folder.path() / "x.loop");
    folder.write("x.loop", bytes);
    return folder.path() / "x.loop";
  }

  static void expect_refusal(const std::filesystem::path& file, std::string_view words) {
    try {
      read(file);
      ADD_FAILURE() << "no error with: " << words;
    } catch (const Error& error) {
      EXPECT_NE(std::string_view(error.what()).find(words), std::string_view::npos) << error.what();
    }
  }

  /// Returns the closing note, having checked that what precedes it is a start of `whole`.
  std::string note_after_start_of(const Events& whole, const std::string& bytes) const {
    const Events events = read(file_of(bytes));
    EXPECT_TRUE(std::equal(events.begin(), events.end() - 1, whole.begin()));
    const auto* note = std::get_if<Note>(&events.back().payload);
    return note != nullptr ? note->text : "";
  }

  testing_support::ScratchFolder folder;
};

TEST_F(Recording, EveryReleasedVersionStillOpens) {
  EXPECT_TRUE(read(LOOPSCOPE_TESTS_DIR "/trace/recordings/v1.loop") == one_of_each_in_version_1());
  EXPECT_TRUE(read(LOOPSCOPE_TESTS_DIR "/trace/recordings/v2.loop") == one_of_each_in_version_2());
  std::set<std::size_t> kinds;
  for (const Event& event : one_of_each()) kinds.insert(event.payload.index());
  EXPECT_EQ(kinds.size(), std::variant_size_v<Payload>);
}

TEST_F(Recording, AStackThatRecursIsStoredOnce) {
  Stack stack;
  for (std::uint32_t line = 0; line < 50; ++line)
    stack.push_back({"f" + std::to_string(line), "/a.js", line});
  ChunkEncoder chunk;
  chunk.add({0s, {1, 1}, StackSample{Activity::javascript, 10ms, stack}});
  const std::size_t first = chunk.bytes().size();
  chunk.add({10ms, {1, 1}, StackSample{Activity::javascript, 10ms, stack}});
  EXPECT_LE(chunk.bytes().size() - first, 18U);
}

/// A recording of one chunk with these bytes.
std::string recording_holding(const std::vector<std::uint8_t>& chunk) {
  std::string packed(ZSTD_compressBound(chunk.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), chunk.data(), chunk.size(), 1));
  return encode({}) + static_cast<char>(packed.size()) + std::string(3, '\0') + packed;
}

TEST_F(Recording, WhatALaterReleaseHasAddedIsSkipped) {
  // Each record is a tag, and for an event the time since the last, then a length and that many bytes.
  // clang-format off
  const Events events = read(file_of(recording_holding({
      0, 3, 82, 84, 9,        // definition 0: pid 41, tid 42, and a field more
      122, 5, 0, 2, 7, 7,     // payload 60, on that thread
      25, 1, 3, 4, 8, 8,      // Polled, with two fields more
      21, 1, 1, 99,           // PhaseBegan, with a new phase
      29, 1, 1, 3,            // QueueDepth, with a field less
      3, 1, 0})));            // RecordingEnded
  // clang-format on
  const std::string note =
      "A newer loopscope made this recording, and this one does not know 2 of its events.";
  EXPECT_TRUE(events == (Events{{6ns, {41, 42}, Polled{4}},
                                {8ns, {41, 42}, QueueDepth{Queue::timers}},
                                {9ns, {}, Note{note}},
                                {9ns, {41, 42}, RecordingEnded{}}}));
}

/// A field's type, as docs/internals/recording-format.md writes it. Enums and structs, which it names, give
/// "".
template <class T>
std::string type_in_docs(const T& /*field*/) {
  if constexpr (requires { T().has_value(); }) return type_in_docs(typename T::value_type{}) + "?";
  if constexpr (std::is_same_v<T, std::string>) return "text";
  if constexpr (std::is_same_v<T, std::vector<std::string>>) return "text[]";
  if constexpr (requires { T().size(); }) return "[]";
  if constexpr (std::is_same_v<T, Duration>) return "ns";
  if constexpr (std::is_same_v<T, bool>) return "bool";
  return std::is_unsigned_v<T> ? "u" + std::to_string(8 * sizeof(T)) : "";
}

TEST_F(Recording, TheSpecificationHasTheFieldsOfEveryPayload) {
  std::vector<std::string> specified;
  std::ifstream page(LOOPSCOPE_TESTS_DIR "/../docs/internals/recording-format.md");
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with("| " + std::to_string(specified.size()) + " |")) continue;
    std::istringstream words(line.substr(line.find("` |") + 1));
    std::string& types = specified.emplace_back();
    for (std::string word; words >> word;) {
      if (word[0] != '`') continue;
      const bool is_named = std::isupper(word[1]) != 0;
      types += word.substr(is_named ? std::min(word.find_first_of("?["), word.size()) : 1) + ",";
    }
  }
  ASSERT_EQ(specified.size(), std::variant_size_v<Payload>);
  for (const Event& event : one_of_each()) {
    std::string types;
    const auto add = [&](const auto&... fields) { ((types += type_in_docs(fields) + ","), ...); };
    std::visit([&](const auto& payload) { format::with_fields(payload, add); }, event.payload);
    EXPECT_EQ(specified[event.payload.index()], types) << "payload " << event.payload.index();
  }
}

TEST_F(Recording, AnyEventsComeBackAndAnalyseAlike) {
  std::size_t heard = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const Events live = RandomEvents(seed).make(3000);
    const Events replayed = read(file_of(encode(live)));
    ASSERT_TRUE(replayed == live);
    const auto expected = announcements(live);
    EXPECT_EQ(announcements(replayed), expected);
    heard += expected.size();
  }
  EXPECT_GT(heard, 100U);
}

TEST_F(Recording, CutAtAnyByteItOpensAsFarAsItIsWhole) {
  const Events events = one_of_each();
  const std::string bytes = encode(events);
  for (std::size_t size = 1; size < header_size; ++size)
    expect_refusal(file_of(bytes.substr(0, size)), "cut short");
  for (std::size_t size = header_size; size < bytes.size(); ++size) {
    EXPECT_NE(note_after_start_of(events, bytes.substr(0, size)).find("cut short"), std::string::npos)
        << size;
  }
  EXPECT_GT(read(file_of(bytes.substr(0, bytes.size() - 1))).size(), events.size() - 5);
}

TEST_F(Recording, DamageAtAnyByteGivesNoWrongEvent) {
  const Events events = one_of_each();
  const std::string bytes = encode(events);
  for (std::size_t at = header_size; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(~damaged[at]);
    if (note_after_start_of(events, damaged).empty()) {
      EXPECT_TRUE(read(file_of(damaged)) == events) << at;
    }
  }
}

TEST_F(Recording, AHugeChunkOrAReferenceOrALengthThatLeadsNowhereIsDamage) {
  for (const std::string& bytes :
       {encode({}) + "\xff\xff\xff\xff", recording_holding({9, 0, 1, 0}), recording_holding({25, 0, 2, 4})}) {
    EXPECT_NE(note_after_start_of({}, bytes).find("damaged"), std::string::npos);
  }
}

TEST_F(Recording, ASmallChunkThatClaimsToUnpackToATerabyteIsDamage) {
  using namespace std::string_literals;
  const std::string frame = "\x28\xb5\x2f\xfd\xe0"s + "\0\0\0\0\0\1\0\0"s + "\1\0\0"s;
  EXPECT_NE(note_after_start_of({}, encode({}) + "\x10\0\0\0"s + frame).find("damaged"), std::string::npos);
}

TEST_F(Recording, ValuesPastTheLimitsAreCutToFit) {
  const std::string longest(format::event_budget, 'x');
  const Events written{
      {5s, {}, TimerFired{Duration::max()}}, {6s, {}, Note{longest + "y"}}, {1s, {}, RecordingEnded{}}};
  const Events expected{
      {5s, {}, TimerFired{format::max_time}}, {6s, {}, Note{longest}}, {6s, {}, RecordingEnded{}}};
  EXPECT_TRUE(read(file_of(encode(written))) == expected);
}

TEST_F(Recording, OtherFilesAreRefusedWithTheReason) {
  expect_refusal(folder.path() / "missing", "No such file");
  expect_refusal(folder.path(), "Is a directory");
  expect_refusal(file_of(""), "is empty");
  expect_refusal(file_of("{\"schema\": 1}"), "JSON");
  expect_refusal(file_of("\x1f\x8b\x08"), "gunzip");
  expect_refusal(file_of("hello"), "not a loopscope recording");
  std::string newer = encode(one_of_each());
  newer[format::magic.size()] = 3;
  expect_refusal(file_of(newer), "format version 3");
}

TEST_F(Recording, AnUnreadableFileIsRefusedWithTheFix) {
  const auto file = file_of(encode(one_of_each()));
  std::filesystem::permissions(file, std::filesystem::perms::none);
  constexpr uid_t nobody = 65534;
  const int before = setfsuid(nobody);  // root reads anything
  expect_refusal(file, "private to its owner");
  setfsuid(before);
}

}  // namespace
}  // namespace loopscope::trace
