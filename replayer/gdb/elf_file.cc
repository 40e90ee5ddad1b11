#include "replayer/gdb/elf_file.h"

#include <gelf.h>

#include <array>
#include <climits>

namespace drec::gdb {

// libelf takes null for any handle, and then fails.
ElfFile::ElfFile(std::shared_ptr<const Descriptor> file)
    : file_(std::move(file)), elf_(nullptr, elf_end) {
  elf_version(EV_CURRENT);
  if (file_) elf_.reset(elf_begin(file_->get(), ELF_C_READ, nullptr));
}

std::uint64_t ElfFile::entry_point() const {
  GElf_Ehdr header{};
  return gelf_getehdr(elf_.get(), &header) != nullptr ? header.e_entry : 0;
}

std::optional<Elf64_Phdr> ElfFile::segment(std::uint32_t type) const {
  GElf_Phdr header{};
  for (int i = 0; gelf_getphdr(elf_.get(), i, &header) != nullptr; ++i) {
    if (header.p_type == type) return header;
  }
  return std::nullopt;
}

std::string ElfFile::interpreter() const {
  const std::optional<Elf64_Phdr> name = segment(PT_INTERP);
  std::array<char, PATH_MAX + 1> text{};
  if (!name || !file_->read_at(name->p_offset, mutable_bytes_of(text).first(PATH_MAX))) return {};
  return text.data();
}

std::optional<std::uint64_t> ElfFile::symbol(std::string_view name) const {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    if (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int i = 0; gelf_getsym(table, i, &symbol) != nullptr; ++i) {
      const char* own_name = elf_strptr(elf_.get(), header.sh_link, symbol.st_name);
      if (symbol.st_shndx != SHN_UNDEF && own_name != nullptr && own_name == name) {
        return symbol.st_value;
      }
    }
  }
  return std::nullopt;
}

}  // namespace drec::gdb
