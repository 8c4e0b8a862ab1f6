#pragma once

#include <exception>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "trace/recording/format.hpp"

namespace loopscope::trace {

struct DamagedChunk : std::exception {};

/// Reads the events of one unpacked chunk. Throws DamagedChunk at anything that the writer cannot have made.
class ChunkDecoder {
 public:
  explicit ChunkDecoder(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }

  void next(Event& event);

 private:
  using PayloadReader = void (ChunkDecoder::*)(Payload&);

  template <std::size_t... Index>
  static constexpr std::array<PayloadReader, sizeof...(Index)> payload_readers(
      std::index_sequence<Index...>) {
    return {&ChunkDecoder::get_payload<std::variant_alternative_t<Index, Payload>>...};
  }

  template <class T>
  void get_payload(Payload& payload) {
    max_duration_ = format::max_duration_in<T>;
    get(payload.emplace<T>());
  }

  static void require(bool condition) {
    if (!condition) throw DamagedChunk();
  }

  std::uint64_t get_varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += format::varint_bits) {
      require(!rest_.empty() && shift < std::numeric_limits<std::uint64_t>::digits);
      const std::uint64_t byte = static_cast<std::uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      const std::uint64_t bits = byte % format::varint_more;
      require(bits << shift >> shift == bits);
      value |= bits << shift;
      if (byte < format::varint_more) return value;
    }
  }

  std::uint64_t get_at_most(std::uint64_t limit) {
    const std::uint64_t value = get_varint();
    require(value <= limit);
    return value;
  }

  void get_thread() {
    const std::size_t index = get_at_most(threads_.size());
    if (index == threads_.size()) get(threads_.emplace_back());
    thread_ = threads_[index];
  }

  void get(Duration& value) {
    Duration::rep count = 0;
    get(count);
    value = Duration(count);
    require(-max_duration_ <= value && value <= max_duration_);
  }

  void get(std::string& text) {
    const std::size_t index = get_at_most(strings_.size());
    if (index == strings_.size()) {
      const std::size_t size = get_varint();
      require(size <= rest_.size());
      strings_.push_back(rest_.substr(0, size));
      rest_.remove_prefix(size);
    }
    require(strings_[index].size() <= budget_);
    text = strings_[index];
    budget_ -= text.size();
  }

  template <class T>
  void get(std::optional<T>& value) {
    if (get_at_most(1) != 0) get(value.emplace());
  }

  template <class T>
  void get(std::vector<T>& list) {
    list.resize(get_at_most(budget_ / format::element_cost));
    budget_ -= list.size() * format::element_cost;
    for (T& element : list) get(element);
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(get_at_most(format::value_count(T{}) - 1));
    } else if constexpr (std::is_unsigned_v<T>) {
      value = static_cast<T>(get_at_most(std::numeric_limits<T>::max()));
    } else if constexpr (std::is_integral_v<T>) {
      const std::uint64_t zigzag = get_at_most(std::numeric_limits<std::make_unsigned_t<T>>::max());
      value = static_cast<T>((zigzag & 1U) != 0 ? ~(zigzag >> 1U) : zigzag >> 1U);
    } else {
      format::with_fields(value, [&](auto&... fields) { (get(fields), ...); });
    }
  }

  std::string_view rest_;
  Time time_{};
  ThreadId thread_;
  std::vector<ThreadId> threads_;
  std::vector<std::string_view> strings_;
  std::size_t budget_ = 0;
  Duration max_duration_{};
};

inline void ChunkDecoder::next(Event& event) {
  static constexpr auto readers = payload_readers(std::make_index_sequence<std::variant_size_v<Payload>>{});
  const std::uint64_t tag = get_at_most(readers.size() * 2 - 1);
  time_ += Duration(get_at_most(static_cast<std::uint64_t>((format::max_time - time_).count())));
  if ((tag & 1U) != 0) get_thread();
  event.time = time_;
  event.thread = thread_;
  budget_ = format::event_budget;
  (this->*readers[tag >> 1U])(event.payload);
}

}  // namespace loopscope::trace
