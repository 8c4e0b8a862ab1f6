#pragma once

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>

#include "trace/recording/format.hpp"

namespace loopscope::trace {

/// Turns events into the bytes of one chunk. Each distinct text, struct and list is written once, so a stack
/// that recurs costs a byte or two. A value past the format's limits is cut to fit, so that one absurd
/// reading cannot make the rest of a recording unreadable.
class ChunkEncoder {
 public:
  void add(const Event& event) {
    const bool new_thread = std::exchange(thread_, event.thread) != event.thread;
    const Time time = std::clamp(event.time, time_, format::max_time);
    // Definitions go straight into the chunk, so they precede the event that is gathered meanwhile.
    const std::string head = encoded([&] {
      put(format::first_event_tag + (event.payload.index() << 1U | (new_thread ? 1U : 0U)));
      put(static_cast<std::uint64_t>((time - std::exchange(time_, time)).count()));
      if (new_thread) put(event.thread);
    });
    budget_ = format::event_budget;
    const std::string fields = std::visit(
        [this]<class T>(const T& payload) {
          max_duration_ = format::max_duration_in<T>;
          return encoded([&] { put_fields(payload); });
        },
        event.payload);
    bytes_ += head;
    append_with_length(fields);
  }

  std::string_view bytes() const { return bytes_; }

 private:
  static void append_varint(std::string& out, std::uint64_t value) {
    for (; value >= format::varint_more; value >>= format::varint_bits) {
      out.push_back(static_cast<char>(value | format::varint_more));
    }
    out.push_back(static_cast<char>(value));
  }

  void append_with_length(std::string_view bytes) {
    append_varint(bytes_, bytes.size());
    bytes_ += bytes;
  }

  /// The bytes that `write` puts.
  std::string encoded(const auto& write) {
    std::string outer = std::exchange(value_, {});
    write();
    return std::exchange(value_, std::move(outer));
  }

  void put_reference(const std::string& definition) {
    const auto [entry, is_new] = definitions_.try_emplace(definition, definitions_.size());
    append_varint(value_, entry->second);
    if (!is_new) return;
    append_varint(bytes_, format::definition_tag);
    append_with_length(definition);
  }

  template <class T>
  void put_fields(const T& value) {
    format::with_fields(value, [&](const auto&... fields) { (put(fields), ...); });
  }

  void put(Duration value) { put(std::clamp(value, -max_duration_, max_duration_).count()); }

  void put(const std::string& text) {
    if (text.size() > budget_) return put(text.substr(0, budget_));
    budget_ -= text.size();
    put_reference(text);
  }

  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  template <class T>
  void put(const std::vector<T>& list) {
    const std::size_t size = std::min(list.size(), budget_ / format::element_cost);
    budget_ -= size * format::element_cost;
    put_reference(encoded([&] {
      put(size);
      for (std::size_t i = 0; i < size; ++i) put(list[i]);
    }));
  }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_enum_v<T> || std::is_unsigned_v<T>) {
      append_varint(value_, static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_integral_v<T>) {
      const auto doubled = static_cast<std::uint64_t>(value) << 1U;
      append_varint(value_, value < 0 ? ~doubled : doubled);
    } else {
      put_reference(encoded([&] { put_fields(value); }));
    }
  }

  std::string bytes_;
  std::string value_;  ///< what is being encoded
  Time time_{};
  ThreadId thread_;
  std::unordered_map<std::string, std::size_t> definitions_;
  std::size_t budget_ = 0;
  Duration max_duration_{};
};

}  // namespace loopscope::trace
