#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>

#include "trace/recording/format.hpp"

namespace loopscope::trace {

/// Turns events into the bytes of one chunk. A value past the format's limits is cut to fit, so that one
/// absurd reading cannot make the rest of a recording unreadable.
class ChunkEncoder {
 public:
  void add(const Event& event) {
    const bool new_thread = event.thread != thread_;
    put_varint(event.payload.index() << 1U | (new_thread ? 1U : 0U));
    const Time time = std::clamp(event.time, time_, format::max_time);
    put_varint(static_cast<std::uint64_t>((time - time_).count()));
    time_ = time;
    if (new_thread) put_thread(event.thread);
    budget_ = format::event_budget;
    std::visit(
        [this]<class T>(const T& payload) {
          max_duration_ = format::max_duration_in<T>;
          put(payload);
        },
        event.payload);
  }

  std::string_view bytes() const { return bytes_; }

 private:
  void put_varint(std::uint64_t value) {
    for (; value >= format::varint_more; value >>= format::varint_bits) {
      bytes_.push_back(static_cast<char>(value | format::varint_more));
    }
    bytes_.push_back(static_cast<char>(value));
  }

  void put_thread(ThreadId thread) {
    const auto [entry, added] = threads_.try_emplace(thread, threads_.size());
    put_varint(entry->second);
    if (added) put(thread);
    thread_ = thread;
  }

  void put(Duration value) { put(std::clamp(value, -max_duration_, max_duration_).count()); }

  void put(const std::string& text) {
    if (text.size() > budget_) return put(text.substr(0, budget_));
    budget_ -= text.size();
    const auto [entry, added] = strings_.try_emplace(text, strings_.size());
    put_varint(entry->second);
    if (!added) return;
    put_varint(text.size());
    bytes_ += text;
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
    put_varint(size);
    for (std::size_t i = 0; i < size; ++i) put(list[i]);
  }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_enum_v<T> || std::is_unsigned_v<T>) {
      put_varint(static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_integral_v<T>) {
      const auto doubled = static_cast<std::uint64_t>(value) << 1U;
      put_varint(value < 0 ? ~doubled : doubled);
    } else {
      format::with_fields(value, [&](const auto&... fields) { (put(fields), ...); });
    }
  }

  std::string bytes_;
  Time time_{};
  ThreadId thread_;
  std::map<ThreadId, std::size_t> threads_;
  std::unordered_map<std::string, std::size_t> strings_;
  std::size_t budget_ = 0;
  Duration max_duration_{};
};

}  // namespace loopscope::trace
