// inspect --core, on the core of a real libuv program with some of its bytes changed, or its end cut off.
#include <elf.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "exporters/json.hpp"
#include "exporters/text/live.hpp"
#include "probes/capture/sources/core_inspection.hpp"
#include "probes/process/live/procfs.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scratch_folder.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

std::string take_core() {
  const testing_support::ScratchFolder folder;
  const testing_support::Process target({{LOOPSCOPE_TARGETS_DIR "/asleep_in_timer"}});
  const auto is_in_callback = [&] {
    const auto sleep = sleep_of({target.pid(), target.pid()});
    return sleep && sleep->syscall == SYS_read && sleep->arguments[0] == STDIN_FILENO;
  };
  testing_support::eventually(is_in_callback, [] { return "the target to sleep"; });
  const std::string pid = std::to_string(target.pid());
  testing_support::run({.arguments = {"gcore", pid}, .folder = folder.path()});
  return folder.read("core." + pid);
}

class CoreSubject {
 public:
  CoreSubject() {
    Elf64_Ehdr header{};
    whole_.copy(reinterpret_cast<char*>(&header), sizeof header);
    add_words(0, header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr), places_[0]);
    for (std::size_t index = 0; index < header.e_phnum; ++index) {
      Elf64_Phdr each{};
      whole_.copy(reinterpret_cast<char*>(&each), sizeof each, header.e_phoff + index * sizeof each);
      if (each.p_type == PT_NOTE) add_words(each.p_offset, each.p_filesz, places_[1]);
      if ((each.p_flags & PF_W) != 0) add_words(each.p_offset, each.p_filesz, places_[2]);
    }
    // Undamaged, it must be read all the way, or the fuzzer would test nothing.
    if (inspect(whole_).find("wait_for_orders") == std::string::npos) std::abort();
  }

  void run(std::span<const std::uint8_t> input) const {
    struct Change {
      std::uint16_t place;
      std::uint8_t kind;
      std::uint8_t byte;
      std::uint32_t operand;
    } change{};
    // A few at a time, since one in the headers is enough to have the core refused.
    constexpr std::size_t most_changes = 8;
    std::string core = whole_;
    std::size_t size = core.size();
    for (std::size_t left = 1 + input.size() % most_changes; left > 0 && input.size() >= sizeof change;
         --left) {
      std::memcpy(&change, input.data(), sizeof change);
      input = input.subspan(sizeof change);
      const std::vector<std::size_t>& places =
          places_.at(std::min<std::size_t>(change.kind % 8, places_.size() - 1));
      const std::size_t at = places[change.place % places.size()];
      if (change.kind == UINT8_MAX) {
        size = change.operand % size + 1;
      } else if (change.kind / 8 % 2 == 0) {
        core[at + change.byte % word_size] = static_cast<char>(change.operand);
      } else {
        core.replace(at, word_size, whole_, places[change.operand % places.size()], word_size);
      }
    }
    try {
      inspect(std::string_view(core).substr(0, size));
    } catch (const Error&) {
      // A refusal is the right answer to most damage.
    }
  }

 private:
  /// Most of a core is zeros that nothing reads.
  void add_words(std::size_t start, std::size_t size, std::vector<std::size_t>& places) const {
    for (std::size_t at = start; at + word_size <= start + size; at += word_size) {
      if (whole_.compare(at, word_size, std::string(word_size, '\0')) != 0) places.push_back(at);
    }
  }

  static std::string inspect(std::string_view core) {
    const Descriptor file(::memfd_create("core", MFD_CLOEXEC));
    if (::write(file.get(), core.data(), core.size()) != std::ssize(core)) std::abort();
    const trace::Inspection inspection = inspect_core("/proc/self/fd/" + std::to_string(file.get()), {"/"});
    if (!nlohmann::json::accept(exporters::json_inspection(inspection))) std::abort();
    return exporters::text_inspection(inspection, {});
  }

  std::string whole_ = take_core();
  std::array<std::vector<std::size_t>, 3> places_;  ///< in the headers, the notes and the writable memory
};

}  // namespace
}  // namespace loopscope::probes

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const loopscope::probes::CoreSubject subject;
  subject.run({data, size});
  return 0;
}
