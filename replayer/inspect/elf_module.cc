#include "replayer/inspect/elf_module.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <string_view>

#include "base/address.h"
#include "replayer/inspect/unpacked_debug_files.h"

namespace drec {
namespace {

// In place of libdwfl's own search, which follows paths that the file names and asks debuginfod.
int open_debug_file(Dwfl_Module* module, void** search, const char* /*name*/, Dwarf_Addr /*base*/,
                    const char* /*path*/, const char* debug_link, GElf_Word /*checksum*/,
                    char** /*found_path*/) {
  // Once the DWARF is loaded, the request is for its supplement, which libdw opens by itself.
  Dwarf_Addr dwarf_bias = 0;
  dwfl_module_info(module, nullptr, nullptr, nullptr, &dwarf_bias, nullptr, nullptr, nullptr);
  if (dwarf_bias != ~Dwarf_Addr{0}) return -1;

  const unsigned char* id = nullptr;
  GElf_Addr address = 0;
  const int size = dwfl_module_build_id(module, &id, &address);
  if (size <= 0) return -1;
  const Descriptor file = unpacked_if_in_demand(
      find_debug_file({id, static_cast<std::size_t>(size)}, debug_link == nullptr ? "" : debug_link,
                      *static_cast<const DebugSearch*>(*search)));
  return file ? fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
}

constexpr Dwfl_Callbacks kCallbacks{.find_elf = nullptr,
                                    .find_debuginfo = open_debug_file,
                                    .section_address = nullptr,
                                    .debuginfo_path = nullptr};

// libdwfl would also unpack compressed files and relocate object files.
bool is_loadable_elf(const Descriptor& file) {
  Elf64_Ehdr header{};
  return file.read_at(0, mutable_bytes_of(header)) &&
         std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

// libdw opens whatever path the DWARF names as its supplement, and a log may hold any DWARF.
bool names_foreign_supplement(Dwarf* dwarf) {
  const char* name = nullptr;
  const void* id = nullptr;
  if (dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) <= 0) return false;
  const std::string_view path = name;
  return !path.starts_with(kSystemDebugFolder) || path.find("..") != std::string_view::npos;
}

}  // namespace

std::optional<ElfModule> ElfModule::open(const Descriptor& file, DebugSearch search) {
  if (!is_loadable_elf(file)) return std::nullopt;
  Session session{dwfl_begin(&kCallbacks), dwfl_end};
  if (!session) return std::nullopt;
  const int copy = fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (copy < 0) return std::nullopt;
  Dwfl_Module* module = dwfl_report_elf(session.get(), "", "", copy, 0, /*add_p_vaddr=*/true);
  if (module == nullptr) {
    close(copy);  // The session takes it over only on success.
    return std::nullopt;
  }
  dwfl_report_end(session.get(), nullptr, nullptr);
  auto kept = std::make_unique<DebugSearch>(std::move(search));
  void** user_data = nullptr;
  dwfl_module_info(module, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  *user_data = kept.get();
  return ElfModule{std::move(kept), std::move(session), module};
}

std::optional<std::uint64_t> ElfModule::address_of_offset(std::uint64_t file_offset) const {
  Dwarf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module_, &bias);
  GElf_Phdr segment{};
  for (int i = 0; gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz) {
      return segment.p_vaddr + (file_offset - segment.p_offset);
    }
  }
  return std::nullopt;
}

std::optional<std::uint64_t> ElfModule::address_of_code_page(std::uint64_t file_offset) const {
  Dwarf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module_, &bias);
  GElf_Phdr segment{};
  for (int i = 0; gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
        file_offset + kPageSize > segment.p_offset &&
        file_offset < segment.p_offset + segment.p_filesz) {
      return segment.p_vaddr + (file_offset - segment.p_offset);
    }
  }
  return std::nullopt;
}

ByteView ElfModule::section(std::string_view name) const {
  Dwarf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module_, &bias);
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return {};
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    const char* own_name = gelf_getshdr(section, &header) != nullptr
                               ? elf_strptr(elf, names, header.sh_name)
                               : nullptr;
    if (own_name == nullptr || own_name != name) continue;
    const Elf_Data* data = elf_rawdata(section, nullptr);
    if (data == nullptr || data->d_buf == nullptr) return {};
    return {static_cast<const std::uint8_t*>(data->d_buf), data->d_size};
  }
  return {};
}

ElfModule::Rules ElfModule::rules_at(std::uint64_t address) const {
  for (const auto find_table : {dwfl_module_eh_cfi, dwfl_module_dwarf_cfi}) {
    Dwarf_Addr bias = 0;
    Dwarf_CFI* table = find_table(module_, &bias);
    Dwarf_Frame* rules = nullptr;
    if (dwarf_cfi_addrframe(table, address - bias, &rules) == 0) return {rules, std::free};
  }
  return {nullptr, std::free};
}

std::optional<ElfModule::Symbol> ElfModule::symbol_around(std::uint64_t address) const {
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name =
      dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name == nullptr || *name == '\0') return std::nullopt;
  // A symbol without a size would also name all the stripped functions that follow it.
  if (offset > 0 && symbol.st_size == 0) return std::nullopt;
  return Symbol{{name, std::strcspn(name, "@")}, offset, symbol.st_size};
}

std::optional<std::string> ElfModule::symbol_at(std::uint64_t address) const {
  const std::optional<Symbol> symbol = symbol_around(address);
  if (!symbol) return std::nullopt;
  // gcc moves the unlikely paths of a function, which are where programs fail, under this suffix.
  constexpr std::string_view kColdPart = ".cold";
  std::string_view function = symbol->name;
  if (function.ends_with(kColdPart)) function.remove_suffix(kColdPart.size());
  return std::string{function};
}

std::optional<ElfModule::DebugInfo> ElfModule::debug_info() const {
  DebugInfo info;
  info.dwarf = dwfl_module_getdwarf(module_, &info.bias);
  if (info.dwarf == nullptr || names_foreign_supplement(info.dwarf)) return std::nullopt;
  return info;
}

}  // namespace drec
