#pragma once

#include "trace/recording/value_decoder.hpp"

namespace loopscope::trace {

/// Reads the events of one unpacked chunk of format version 1, which has no lengths: the reader must know how
/// many fields each struct had then. Throws DamagedChunk at anything that the writer cannot have made.
class V1Decoder : public ValueDecoder<V1Decoder> {
 public:
  using ValueDecoder::ValueDecoder;

  /// False at the end of the chunk.
  bool next(Event& event) {
    if (rest_.empty()) return false;
    const std::uint64_t tag = get_at_most(fields_by_payload.size() * 2 - 1);
    event.time = get_time();
    if ((tag & 1U) != 0) get_thread();
    event.thread = thread_;
    get_payload(tag >> 1U, event.payload);
    return true;
  }

 private:
  friend ValueDecoder;

  static constexpr std::array<std::size_t, 32> fields_by_payload{
      3, 0, 0, 2, 1, 3, 0, 1, 3, 0, 1, 0, 1, 1, 2, 5, 1, 0, 1, 0, 7, 3, 1, 0, 1, 0, 8, 3, 2, 1, 7, 2};

  template <class T>
  void get_fields(T& value, std::size_t count) {
    std::size_t index = 0;
    format::with_fields(value, [&](auto&... fields) { ((index++ < count ? get(fields) : void()), ...); });
  }

  template <class T>
  void get_fields_of_payload(std::size_t index, T& payload) {
    get_fields(payload, fields_by_payload.at(index));
  }

  void get_struct(Frame& frame) { get_fields(frame, 8); }
  void get_struct(JobCount& jobs) { get_fields(jobs, 2); }
  /// No other struct was a field of a payload then.
  static void get_struct(auto& /*newer*/) {}

  template <class T>
  void get_list(std::vector<T>& list) {
    get_elements(list);
  }

  void get_text(std::string& text) {
    const std::size_t index = get_at_most(strings_.size());
    if (index == strings_.size()) strings_.push_back(get_bytes());
    assign_text(text, strings_[index]);
  }

  void get_thread() {
    const std::size_t index = get_at_most(threads_.size());
    if (index == threads_.size()) get_fields(threads_.emplace_back(), 2);
    thread_ = threads_[index];
  }

  ThreadId thread_;
  std::vector<ThreadId> threads_;
  std::vector<std::string_view> strings_;
};

}  // namespace loopscope::trace
