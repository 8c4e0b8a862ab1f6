#include "probes/process/core/core_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>
#include <sys/procfs.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "probes/process/elf/elf_file.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

template <typename T>
std::optional<T> item_at(std::span<const std::byte> bytes, std::size_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) return std::nullopt;
  T value;
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

[[noreturn]] void refuse_cut_core(const std::string& name, std::uint64_t size) {
  throw Error(
      fmt::format("{} is cut short, at {} bytes. Copy it again. If it was written so, raise the limit on a "
                  "core's size (ulimit -c, or systemd's ProcessSizeMax), or free some disk space.",
                  name, size));
}

/// Throws Error unless it is a core of this CPU, and the file has all that its headers promise.
std::vector<GElf_Phdr> program_headers(Elf* elf, const std::string& name, std::uint64_t size) {
  GElf_Ehdr header;
  if (gelf_getehdr(elf, &header) == nullptr) {
    throw Error(name +
                " is not a core file. If it is a compressed one, as systemd keeps them, unpack it first: "
                "coredumpctl dump -o FILE");
  }
  if (header.e_type != ET_CORE) throw Error(name + " is a program or a library, and not a core file.");
  if (header.e_machine != CPU_ELF_MACHINE || header.e_ident[EI_CLASS] != ELFCLASS64)
    throw Error(name + " is the core of another kind of CPU. This loopscope reads those of " CPU_NAME ".");

  std::size_t count = 0;
  if (elf_getphdrnum(elf, &count) != 0 || count < header.e_phnum) refuse_cut_core(name, size);
  std::vector<GElf_Phdr> headers(count);
  for (std::size_t index = 0; index < count; ++index) {
    const GElf_Phdr* each = gelf_getphdr(elf, static_cast<int>(index), &headers[index]);
    if (each == nullptr ||
        (each->p_filesz != 0 && (each->p_offset > size || each->p_filesz > size - each->p_offset)))
      refuse_cut_core(name, size);
  }
  return headers;
}

}  // namespace

CoreFile::CoreFile(const std::filesystem::path& path)
    : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  const std::string name = path.string();
  struct stat status {};
  if (!file_ || ::fstat(file_.get(), &status) != 0)
    throw Error(fmt::format("cannot read {}: {}", name, std::generic_category().message(errno)));
  if (!S_ISREG(status.st_mode)) throw Error(name + " is not a plain file. Save the core to one first.");
  const auto size = static_cast<std::uint64_t>(status.st_size);
  if (size == 0) refuse_cut_core(name, size);

  elf_version(EV_CURRENT);
  const ElfHandle elf(elf_begin(file_.get(), ELF_C_READ, nullptr), elf_end);
  // libelf holds all notes in memory. A thread's take up to 12 KB.
  constexpr std::uint64_t max_note_bytes = 128 << 20;
  std::uint64_t note_bytes = 0;
  for (const GElf_Phdr& each : program_headers(elf.get(), name, size)) {
    if (each.p_type == PT_LOAD) {
      const Address start{each.p_vaddr};
      segments_.push_back({start, start + each.p_memsz, start + std::min(each.p_filesz, each.p_memsz),
                           each.p_offset, (each.p_flags & PF_X) != 0});
    }
    if (each.p_type != PT_NOTE) continue;
    note_bytes += each.p_filesz;
    if (note_bytes > max_note_bytes)
      throw Error(fmt::format("{} is damaged: it claims over {} MB of notes.", name, max_note_bytes >> 20));
    Elf_Data* notes =
        elf_getdata_rawchunk(elf.get(), static_cast<std::int64_t>(each.p_offset), each.p_filesz, ELF_T_NHDR);
    GElf_Nhdr note;
    std::size_t owner = 0;
    std::size_t content = 0;
    for (std::size_t at = 0;
         notes != nullptr && (at = gelf_getnote(notes, at, &note, &owner, &content)) != 0;) {
      const auto* bytes = static_cast<const std::byte*>(notes->d_buf);
      const std::string_view name_of_owner(reinterpret_cast<const char*>(bytes + owner), note.n_namesz);
      if (name_of_owner.starts_with("CORE") || name_of_owner.starts_with("LINUX"))
        read_note(note.n_type, {bytes + content, note.n_descsz});
    }
  }
  if (pid == 0 || threads.empty() || mapped_files.empty())
    throw Error(name +
                " does not list a Linux process's threads and files, as the kernel's cores and gcore's do.");
  std::ranges::sort(segments_, {}, &Segment::start);
  std::ranges::sort(mapped_files, {}, &Mapping::start);
}

void CoreFile::read_note(std::uint32_t type, std::span<const std::byte> content) {
  if (const auto status = type == NT_PRSTATUS ? item_at<elf_prstatus>(content, 0) : std::nullopt) {
    if (const auto registers = decode_registers(std::as_bytes(std::span(status->pr_reg))))
      threads[last_thread_ = status->pr_pid] = *registers;
    // A debugger notes the signal with which it stopped the process.
    if (status->pr_cursig != SIGSTOP && status->pr_cursig != 0) signal = status->pr_cursig;
  }
  if (const auto info = type == NT_PRPSINFO ? item_at<elf_prpsinfo>(content, 0) : std::nullopt) {
    pid = info->pr_pid;
    command_line.assign(info->pr_psargs, ::strnlen(info->pr_psargs, sizeof info->pr_psargs));
    command_line.erase(command_line.find_last_not_of(' ') + 1);
  }
  if (type == CPU_THREAD_POINTER_NOTE && threads.contains(last_thread_))
    threads[last_thread_].thread_pointer = item_at<Address>(content, 0).value_or(Address{});
  if (type == NT_AUXV) {
    for (std::size_t at = 0; const auto entry = item_at<Elf64_auxv_t>(content, at); at += sizeof *entry)
      auxiliary_[entry->a_type] = {entry->a_un.a_val};
  }
  if (type == NT_FILE && mapped_files.empty()) read_mapped_files(content);
}

/// A count and a unit for offsets, then each mapping's start, end and offset, and then their paths.
void CoreFile::read_mapped_files(std::span<const std::byte> content) {
  using Head = std::array<std::uint64_t, 2>;
  using Range = std::array<std::uint64_t, 3>;
  const auto [count, unit] = item_at<Head>(content, 0).value_or(Head{});
  if (count == 0 || count > (content.size() - sizeof(Head)) / sizeof(Range)) return;
  std::string_view paths(reinterpret_cast<const char*>(content.data()), content.size());
  paths.remove_prefix(sizeof(Head) + count * sizeof(Range));
  for (std::size_t index = 0; index < count && !paths.empty(); ++index) {
    const auto [start, end, offset] =
        item_at<Range>(content, sizeof(Head) + index * sizeof(Range)).value_or(Range{});
    const std::string_view path = paths.substr(0, paths.find('\0'));
    mapped_files.push_back(
        {.start = {start}, .end = {end}, .file_offset = offset * unit, .path = std::string(path)});
    paths.remove_prefix(std::min(path.size() + 1, paths.size()));
  }
}

const CoreFile::Segment* CoreFile::segment_at(Address address) const {
  const auto after = std::ranges::upper_bound(segments_, address, {}, &Segment::start);
  return after != segments_.begin() && address < std::prev(after)->end ? &*std::prev(after) : nullptr;
}

bool CoreFile::read(Address from, void* out, std::size_t size) const {
  const Segment* segment = segment_at(from);
  if (segment == nullptr || from >= segment->dumped_end || size > segment->dumped_end - from) return false;
  const auto offset = static_cast<off_t>(segment->file_offset + (from - segment->start));
  return ::pread(file_.get(), out, size, offset) == static_cast<ssize_t>(size);
}

Address CoreFile::auxiliary(std::uint64_t type) const {
  const auto found = auxiliary_.find(type);
  return found == auxiliary_.end() ? Address{} : found->second;
}

}  // namespace loopscope::probes
