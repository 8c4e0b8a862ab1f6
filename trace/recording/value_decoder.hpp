#pragma once

#include <exception>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "trace/recording/format.hpp"

namespace loopscope::trace {

struct DamagedChunk : std::exception {};
/// An enum has a value that this release does not know.
struct UnknownValue : DamagedChunk {};

/// What every version of the format encodes alike. `Version` adds get_text, get_list and get_struct.
template <class Version>
class ValueDecoder {
 public:
  explicit ValueDecoder(std::string_view bytes) : rest_(bytes) {}

 protected:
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

  /// A length, and that many bytes.
  std::string_view get_bytes() {
    const std::size_t size = get_varint();
    require(size <= rest_.size());
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  /// Reads the time since the last event.
  Time get_time() {
    return time_ += Duration(get_at_most(static_cast<std::uint64_t>((format::max_time - time_).count())));
  }

  /// `index` must be one of Payload's.
  void get_payload(std::size_t index, Payload& payload) {
    static constexpr auto readers = payload_readers(std::make_index_sequence<std::variant_size_v<Payload>>{});
    budget_ = format::event_budget;
    (this->*readers.at(index))(payload);
  }

  void assign_text(std::string& text, std::string_view bytes) {
    require(bytes.size() <= budget_);
    budget_ -= bytes.size();
    text = bytes;
  }

  template <class T>
  void get_elements(std::vector<T>& list) {
    list.resize(get_at_most(budget_ / format::element_cost));
    budget_ -= list.size() * format::element_cost;
    for (T& element : list) get(element);
  }

  void get(Duration& value) {
    Duration::rep count = 0;
    get(count);
    value = Duration(count);
    require(-max_duration_ <= value && value <= max_duration_);
  }

  void get(std::string& text) { version().get_text(text); }

  template <class T>
  void get(std::optional<T>& value) {
    if (get_at_most(1) != 0) get(value.emplace());
  }

  template <class T>
  void get(std::vector<T>& list) {
    version().get_list(list);
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_enum_v<T>) {
      const std::uint64_t number = get_varint();
      if (number >= format::value_count(T{})) throw UnknownValue();
      value = static_cast<T>(number);
    } else if constexpr (std::is_unsigned_v<T>) {
      value = static_cast<T>(get_at_most(std::numeric_limits<T>::max()));
    } else if constexpr (std::is_integral_v<T>) {
      const std::uint64_t zigzag = get_at_most(std::numeric_limits<std::make_unsigned_t<T>>::max());
      value = static_cast<T>((zigzag & 1U) != 0 ? ~(zigzag >> 1U) : zigzag >> 1U);
    } else {
      version().get_struct(value);
    }
  }

  std::string_view rest_;

 private:
  using PayloadReader = void (ValueDecoder::*)(Payload&);

  template <std::size_t... Index>
  static constexpr std::array<PayloadReader, sizeof...(Index)> payload_readers(
      std::index_sequence<Index...> /*all*/) {
    return {&ValueDecoder::get_payload_as<Index>...};
  }

  template <std::size_t Index>
  void get_payload_as(Payload& payload) {
    max_duration_ = format::max_duration_in<std::variant_alternative_t<Index, Payload>>;
    version().get_fields_of_payload(Index, payload.emplace<Index>());
  }

  Version& version() { return static_cast<Version&>(*this); }

  Time time_{};
  std::size_t budget_ = 0;
  Duration max_duration_{};
};

}  // namespace loopscope::trace
