#pragma once

#include <map>
#include <mutex>

#include "probes/runtimes/python/layout.hpp"

namespace loopscope::probes::python {

/// What is slow to learn of a process's objects, and seldom changes. Any thread may use it.
class ObjectCache {
 private:
  friend class Objects;
  struct Type {
    std::vector<std::string> lineage;  ///< its name, then those of its bases
    std::uint64_t flags = 0;
    std::uint64_t instance_size = 0;
    std::uint64_t dict_offset = 0;
    /// Where its instances keep each attribute among their values. Keys that they share are only ever added.
    std::map<std::string, std::size_t, std::less<>> value_places;
  };
  /// Where a name was last found in a table of keys, and the string that stood for it.
  struct KeyPlace {
    std::size_t index = 0;
    Address key;
  };

  std::mutex mutex_;
  std::map<Address, std::shared_ptr<Type>> types_;
  std::map<std::pair<Address, std::string>, KeyPlace> keys_;
};

/// Reads Python's objects. They change meanwhile, so each answer is empty or null for an object of another
/// type, and a chain of questions needs one check, at its end.
class Objects {
 public:
  struct Entry {
    Address key;
    Address value;
  };

  Objects(const Memory& memory, const Layout& layout, ObjectCache& cache)
      : memory_(memory), layout_(layout), cache_(cache) {}

  const Memory& memory() const { return memory_; }
  Address field(Address object, std::uint64_t offset) const {
    return object ? memory_.pointer(object + offset) : Address{};
  }
  /// By the `tp_name` of its type, or of a base of that.
  bool is(Address object, std::string_view type) const;
  std::string type_name(Address object) const;

  /// As UTF-8, cut at `limit` characters.
  std::string text(Address string, std::size_t limit) const;
  std::string bytes(Address object, std::size_t limit) const;
  /// Of an int or a bool that is not negative, and under 2^60.
  std::optional<std::uint64_t> count(Address object) const;
  std::optional<double> real(Address object) const;
  /// The first items of a tuple or a list.
  std::vector<Address> items(Address sequence, std::size_t limit) const;
  std::vector<Address> members(Address set, std::size_t limit) const;
  std::vector<Entry> entries(Address dict) const;
  Address lookup(Address dict, std::string_view key) const;
  /// One that the instance itself holds, and not in a slot.
  Address attribute(Address object, std::string_view name) const;
  Address attribute(Address object, std::initializer_list<std::string_view> path) const;

 private:
  /// The keys of a dict, or those that the instances of a class share.
  struct Table {
    Address keys;
    Address entries;
    std::size_t size = 0;
    std::size_t entry_words = 2;  ///< the last two are the key and the value
    Address values;               ///< where they lie apart
  };

  /// Null unless it is one.
  std::shared_ptr<ObjectCache::Type> type_at(Address address) const;
  Address type_of(Address object) const {
    return may_be_pointer(object) ? field(object, offset::type) : Address{};
  }
  Table table_of_keys(Address keys) const;
  Address first_value(Address values) const;
  Table table_of(Address dict) const;
  Entry entry_at(const Table& table, std::size_t index) const;
  std::optional<std::size_t> place_of(const Table& table, std::string_view key) const;
  Address value_of(Address type_address, ObjectCache::Type& type, Address values,
                   std::string_view name) const;

  const Memory& memory_;
  const Layout& layout_;
  ObjectCache& cache_;
};

}  // namespace loopscope::probes::python
