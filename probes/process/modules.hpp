#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "probes/process/duty_cycle.hpp"
#include "probes/process/elf/elf_file.hpp"
#include "probes/process/process.hpp"

namespace loopscope::probes {

/// A file of code, where one process has loaded it.
struct Module {
  std::shared_ptr<const ElfFile> elf;
  std::string path;
  FileId file;
  std::uint64_t bias = 0;

  Address locate(LinkAddress address) const { return {address + bias}; }
  /// Null when the file has no such symbol.
  Address locate(std::string_view symbol) const;
};

/// The code that a process has loaded. A Module stays valid as long as this does. Any thread may use it.
class Modules {
 public:
  struct Place {
    const Module* module;
    LinkAddress address;
  };

  /// `process` must outlive it.
  explicit Modules(const Process& process);

  /// Only for as long as no other thread uses this.
  const std::deque<Module>& all() const { return modules_; }
  const Module* defining(std::string_view symbol) const;
  /// Null if none passes.
  const Module* first(const std::function<bool(const Module&)>& test) const;
  /// Looks for newly loaded files when the address is in none that it knows.
  std::optional<Place> find(Address address);
  /// For a word that need be no address at all. It does not look for new files.
  bool is_in_known_file(Address address) const;
  /// The demangled function or object there, without its parameters; else the file and offset.
  std::string name_at(Address address);
  bool is_vdso(Address address) const;
  /// A string constant. It is read from the file, so it can be had even when the process is gone.
  std::string literal_at(Address address);
  /// False for code that the process has copied to other memory, where no probe would fire.
  bool runs_from_file(const Module& module, LinkAddress address) const;
  /// `find` reads the mappings only now and then. After this, it does at the next unknown address.
  void expect_new_code();
  void look_for_new_files();

 private:
  void read_mappings();
  void refresh();
  std::optional<Place> find_known(Address address) const;
  const Module* module_of(const Mapping& mapping) const;
  const Mapping* mapping_at(Address address) const;

  const Process& process_;
  mutable std::mutex mutex_;       ///< for what follows
  std::vector<Mapping> mappings_;  ///< of files, and of other code, by address
  std::deque<Module> modules_;
  /// Reading the mappings holds a lock of the target's, for long if its heap is large.
  DutyCycle reads_{{.per_cost = 200}};
  Instant last_read_;
};

/// "ns::f<int>(char) const" gives "ns::f<int>".
std::string without_parameters(std::string name);

}  // namespace loopscope::probes
