#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "probes/process/memory.hpp"
#include "probes/runtimes/v8/layout.hpp"

namespace loopscope::probes::v8 {

/// A word of the JavaScript heap: a small integer, or a pointer to an object with its lowest bit set.
/// An unreadable word reads as the integer 0.
struct Value {
  static constexpr int tag = 1;
  std::uint64_t bits = 0;

  bool is_object() const { return (bits & 3) == tag; }
  bool is_integer() const { return static_cast<std::uint32_t>(bits) == 0; }
  std::int32_t integer() const { return static_cast<std::int32_t>(bits >> 32); }
  Address at(std::int64_t offset) const { return {bits - tag + static_cast<std::uint64_t>(offset)}; }
  friend auto operator<=>(Value, Value) = default;
};

/// Reads V8's objects. Every walk is bounded, and anything that is not what it should be gives an empty
/// answer.
class Heap {
 public:
  struct Variable {
    Value context;
    int offset = 0;
  };

  Heap(const Memory& memory, const Layout& layout) : memory_(memory), layout_(layout) {}
  const Memory& memory() const { return memory_; }
  const Layout& layout() const { return layout_; }

  Value value_at(Address address) const { return {memory_.pointer(address).value}; }
  Value field(Value object, std::int64_t offset) const {
    return object.is_object() ? value_at(object.at(offset)) : Value{};
  }
  Value element(Value array, std::int64_t index) const;
  int length_of(Value array) const;
  /// -1 for anything that is not an object.
  int type_of(Value object) const;
  /// The collector leaves an object's new address in place of its map, before it updates what points to it.
  bool is_being_moved(Value value) const { return value.is_object() && type_of(value) < 0; }
  bool is_context(Value object) const;
  bool is_function(Value object) const;
  bool is_string(Value object) const;

  /// Empty when it is no string, or is longer than `limit`.
  std::optional<std::u16string> characters(Value string, std::size_t limit) const;
  /// A part of a string of any length. Empty when it is out of range.
  std::optional<std::u16string> substring(Value string, std::size_t from, std::size_t count) const;
  /// 0 for anything that is no string.
  std::size_t string_length(Value string) const;
  bool equals(Value string, std::string_view ascii) const;

  Value native_context_of(Value context) const;
  /// Where a ScopeInfo goes on after its locals' names and details: in a function's, with its name.
  std::int64_t after_locals(Value scope) const;
  /// The name that a SharedFunctionInfo was declared with.
  Value declared_name(Value shared) const;
  /// Looks in the context and then in those around it.
  std::optional<Variable> find_variable(Value context, std::string_view name) const;
  /// The offset of a property that the object holds within itself.
  std::optional<int> find_property(Value object, std::string_view name) const;
  /// The same, by a symbol.
  std::optional<int> find_property(Value object, Value key) const;
  /// The value of an own property, wherever the object keeps it, or the integer 0.
  Value property(Value object, std::string_view name) const;
  /// The same, by the description of a symbol.
  Value symbol_property(Value object, std::string_view description) const;
  /// The first elements of a JavaScript array.
  std::vector<Value> items_of(Value array, std::size_t limit) const;
  /// The first values of a JavaScript Map. A deleted entry gives an oddball.
  std::vector<Value> values_of(Value map, std::size_t limit) const;
  /// The value of a variable, or the integer 0.
  Value variable(Value context, std::string_view name) const;
  std::optional<double> number(Value value) const;
  bool is_true(Value value) const;
  /// Null unless the array's data lies outside the heap, where it never moves.
  Address typed_array_data(Value array) const;

 private:
  /// The properties that an object has room for within itself.
  struct InnerFields {
    int first_word = 0;
    int count = 0;
  };

  InnerFields inner_fields_of(Value object) const;
  /// Which of the object's first `count` fields has a key that matches.
  template <typename Matches>
  std::optional<int> field_index(Value object, int count, const Matches& matches) const;
  template <typename Matches>
  Value value_by_key(Value object, const Matches& matches) const;
  bool append(Value string, std::size_t from, std::size_t count, int& budget, std::u16string& out) const;
  template <typename Matches>
  std::optional<int> find_key(Value object, const Matches& matches) const;
  std::optional<int> local_index(Value scope, int locals, std::string_view name) const;

  const Memory& memory_;
  const Layout& layout_;
};

}  // namespace loopscope::probes::v8
