#pragma once

#include "trace/recording/value_decoder.hpp"

namespace loopscope::trace {

/// Reads the events of one unpacked chunk, and passes over the events and fields that a later release has
/// added. Throws DamagedChunk at anything that no writer can have made.
class ChunkDecoder : public ValueDecoder<ChunkDecoder> {
 public:
  /// Adds the events that it skips to `skipped`.
  ChunkDecoder(std::string_view bytes, std::uint64_t& skipped) : ValueDecoder(bytes), skipped_(skipped) {}

  /// False at the end of the chunk.
  bool next(Event& event) {
    while (!rest_.empty()) {
      const std::uint64_t tag = get_varint();
      if (tag == format::definition_tag) {
        definitions_.push_back(get_bytes());
      } else if (get_event(tag - format::first_event_tag, event)) {
        return true;
      } else {
        ++skipped_;
      }
    }
    return false;
  }

 private:
  friend ValueDecoder;

  /// False if this release does not know the event.
  bool get_event(std::uint64_t tag, Event& event) {
    event.time = get_time();
    if ((tag & 1U) != 0) get(thread_);
    event.thread = thread_;
    const std::string_view fields = get_bytes();
    const std::string_view after = std::exchange(rest_, fields);
    bool is_known = tag >> 1U < std::variant_size_v<Payload>;
    try {
      if (is_known) get_payload(tag >> 1U, event.payload);
    } catch (const UnknownValue&) {
      is_known = false;
    }
    rest_ = after;
    return is_known;
  }

  std::string_view get_definition() {
    const std::size_t index = get_varint();
    require(index < definitions_.size());
    return definitions_[index];
  }

  /// Calls `read` on the bytes of the definition that comes next.
  void get_by_reference(const auto& read) {
    const std::string_view definition = get_definition();
    const std::string_view after = std::exchange(rest_, definition);
    read();
    rest_ = after;
  }

  /// Fields that an earlier release did not write keep their defaults.
  template <class T>
  void get_fields(T& value) {
    format::with_fields(value, [&](auto&... fields) { ((rest_.empty() ? void() : get(fields)), ...); });
  }

  template <class T>
  void get_fields_of_payload(std::size_t /*index*/, T& payload) {
    get_fields(payload);
  }

  template <class T>
  void get_struct(T& value) {
    get_by_reference([&] { get_fields(value); });
  }

  template <class T>
  void get_list(std::vector<T>& list) {
    get_by_reference([&] { get_elements(list); });
  }

  void get_text(std::string& text) { assign_text(text, get_definition()); }

  std::uint64_t& skipped_;
  ThreadId thread_;
  std::vector<std::string_view> definitions_;
};

}  // namespace loopscope::trace
