#include "probes/process/core/core_binaries.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "probes/process/elf/elf_file.hpp"
#include "probes/process/files.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

/// A core keeps this much of each program and library, so that they can be told.
using FirstPage = std::array<char, page_size>;

bool is_elf(const FirstPage& page) { return std::memcmp(page.data(), ELFMAG, SELFMAG) == 0; }

FirstPage first_page_of(const Descriptor& file) {
  FirstPage page{};
  return ::pread(file.get(), page.data(), page.size(), 0) > 0 ? page : FirstPage{};
}

/// Empty if the page does not hold one.
std::string build_id_in(FirstPage page) {
  const ElfHandle elf(elf_memory(page.data(), page.size()), elf_end);
  const void* id = nullptr;
  const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf.get(), &id) : 0;
  if (size <= 0) return {};
  return fmt::format("{:02x}", fmt::join(std::span(static_cast<const std::uint8_t*>(id), size), ""));
}

/// Throws Error unless the file is the build whose first page was dumped.
void check_build(const Descriptor& file, const FirstPage& dumped, const std::string& path) {
  const FirstPage found = first_page_of(file);
  const std::string wanted_id = build_id_in(dumped);
  // Without an id, the segments' sizes tell builds apart. The file's own header changes when it is stripped.
  const bool is_same = wanted_id.empty() ? std::equal(dumped.begin() + sizeof(Elf64_Ehdr), dumped.end(),
                                                      found.begin() + sizeof(Elf64_Ehdr))
                                         : wanted_id == build_id_in(found);
  if (!is_same) {
    throw Error(fmt::format("{}: not the build that the process ran{}", path,
                            wanted_id.empty() ? "" : ", whose build ID is " + wanted_id));
  }
}

/// The kernel adds this to the path of a file that was replaced or removed while the process ran.
std::string without_deleted_suffix(const std::string& path) {
  constexpr std::string_view suffix = " (deleted)";
  return path.ends_with(suffix) ? path.substr(0, path.size() - suffix.size()) : path;
}

std::string executable_of(const CoreFile& core) {
  const Address entry = core.auxiliary(AT_ENTRY);
  const auto found = std::ranges::find_if(
      core.mapped_files, [&](const Mapping& each) { return each.start <= entry && entry < each.end; });
  return found == core.mapped_files.end() ? "" : found->path;
}

Descriptor open_folder(const std::filesystem::path& path) {
  Descriptor folder(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder)
    throw Error(fmt::format("cannot use {}: {}", path.string(), std::generic_category().message(errno)));
  return folder;
}

std::string some_of(const std::vector<std::string>& items) {
  constexpr std::size_t most = 3;
  const std::size_t shown = std::min(items.size(), most);
  return fmt::format("{}{}", fmt::join(std::span(items).first(shown), "; "),
                     shown < items.size() ? fmt::format("; and {} more", items.size() - shown) : "");
}

}  // namespace

CoreBinaries::CoreBinaries(const CoreFile& core, const CoreSurroundings& surroundings)
    : root_(open_folder(surroundings.root)) {
  const std::string executable = executable_of(core);
  std::map<std::string, std::uint64_t> ids;  // 0 for a file that is of no use
  std::vector<std::string> unusable;
  std::vector<std::string> unchecked;
  for (const Mapping& mapping : core.mapped_files) {
    if (mapping.file_offset != 0 || !ids.try_emplace(mapping.path).second) continue;
    const bool is_executable = mapping.path == executable;
    const bool is_replaced = is_executable && !surroundings.executable.empty();
    const std::string path = is_replaced ? std::filesystem::absolute(surroundings.executable).string()
                                         : without_deleted_suffix(mapping.path);
    const auto dumped = [&] {
      FirstPage page;
      return core.read(mapping.start, page.data(), page.size()) ? std::optional(page) : std::nullopt;
    }();
    if (dumped && !is_elf(*dumped)) continue;
    try {
      Descriptor file = is_replaced ? open_plain_file(open_folder("/"), path) : open_plain_file(root_, path);
      if (dumped) check_build(file, *dumped, path);
      if (!is_elf(first_page_of(file))) continue;
      if (!dumped) unchecked.push_back(path);
      files_.push_back(std::move(file));
      ids[mapping.path] = files_.size();
    } catch (const Error& error) {
      if (is_executable) {
        throw Error(
            fmt::format("the core needs the program that was running ({}). Give that with --executable FILE, "
                        "or the files of its machine or container with --root FOLDER.",
                        error.what()));
      }
      // Without its first page, it is most likely a file of data.
      if (dumped) unusable.emplace_back(error.what());
    }
  }

  for (Mapping mapping : core.mapped_files) {
    if ((mapping.file.inode = ids[mapping.path]) == 0) continue;
    // gcore leaves no trace of a mapping that it does not dump, and code is among those.
    const CoreFile::Segment* segment = core.segment_at(mapping.start);
    mapping.executable = segment == nullptr || segment->executable;
    mapping.path = without_deleted_suffix(mapping.path);
    mappings_.push_back(std::move(mapping));
  }
  if (!unusable.empty()) {
    notes_.push_back(
        fmt::format("Some libraries cannot be used, so loops or frames in them are missing ({}). Give the "
                    "files of the process's machine or container with --root FOLDER.",
                    some_of(unusable)));
  }
  if (!unchecked.empty()) {
    notes_.push_back(
        fmt::format("The core does not say which builds the process ran ({}). If they have changed since, "
                    "names are wrong.",
                    some_of(unchecked)));
  }
}

Descriptor CoreBinaries::open(const Mapping& mapping) const {
  if (mapping.file.inode == 0 || mapping.file.inode > files_.size()) return {};
  return Descriptor(::fcntl(files_[mapping.file.inode - 1].get(), F_DUPFD_CLOEXEC, 0));
}

bool CoreBinaries::read(Address from, void* out, std::size_t size) const {
  const auto after = std::ranges::upper_bound(mappings_, from, {}, &Mapping::start);
  if (after == mappings_.begin()) return false;
  const Mapping& mapping = *std::prev(after);
  if (from >= mapping.end || size > mapping.end - from) return false;
  const auto offset = static_cast<off_t>(mapping.file_offset + (from - mapping.start));
  const ssize_t found = ::pread(files_[mapping.file.inode - 1].get(), out, size, offset);
  if (found <= 0) return false;
  // A file's last page is mapped whole.
  std::memset(static_cast<char*>(out) + found, 0, size - static_cast<std::size_t>(found));
  return true;
}

}  // namespace loopscope::probes
