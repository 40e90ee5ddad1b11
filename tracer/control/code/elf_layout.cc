#include "tracer/control/code/elf_layout.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

namespace drec {
namespace {

constexpr std::size_t kMaxSegments = 256;
// Code must reach all of itself by 32-bit displacements; only a sparse file claims more.
constexpr std::uint64_t kMaxCodeSize = std::uint64_t{2} << 30;

bool is_loadable(const Elf64_Ehdr& header, std::uint16_t machine) {
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB &&
         header.e_machine == machine && (header.e_type == ET_EXEC || header.e_type == ET_DYN) &&
         header.e_phentsize == sizeof(Elf64_Phdr) && header.e_phnum <= kMaxSegments;
}

// Empty unless the table is there in full.
template <typename Entry>
std::vector<Entry> read_table(FileReader& file, std::uint64_t offset, std::uint16_t count) {
  const ByteView bytes = file.view(offset, count * sizeof(Entry));
  if (count == 0 || bytes.size() < count * sizeof(Entry)) return {};
  std::vector<Entry> table(count);
  std::memcpy(table.data(), bytes.data(), bytes.size());
  return table;
}

bool is_eh_frame(FileReader& file, const Elf64_Shdr& section, const Elf64_Shdr& names) {
  static constexpr char kName[] = ".eh_frame";
  return std::ranges::equal(file.view(names.sh_offset + section.sh_name, sizeof kName),
                            bytes_of(kName));
}

void read_segments(FileReader& file, const Elf64_Ehdr& header, ElfLayout& layout) {
  for (const Elf64_Phdr& segment : read_table<Elf64_Phdr>(file, header.e_phoff, header.e_phnum)) {
    const LoadedRange range{file.clip(segment.p_offset, segment.p_filesz), segment.p_vaddr};
    if (segment.p_type == PT_GNU_EH_FRAME) layout.eh_frame_hdr = range;
    if (segment.p_type != PT_LOAD) continue;
    layout.segments.push_back(range);
    if ((segment.p_flags & PF_X) != 0) layout.code.push_back(range);
  }
}

void read_sections(FileReader& file, const Elf64_Ehdr& header, ElfLayout& layout) {
  if (header.e_shoff == 0 || header.e_shentsize != sizeof(Elf64_Shdr)) return;
  const auto sections = read_table<Elf64_Shdr>(file, header.e_shoff, header.e_shnum);
  if (sections.empty()) return;

  std::vector<LoadedRange> code;
  for (const Elf64_Shdr& section : sections) {
    const LoadedRange range{file.clip(section.sh_offset, section.sh_size), section.sh_addr};
    if (section.sh_type == SHT_SYMTAB ||
        (section.sh_type == SHT_DYNSYM && layout.symbols.size() == 0)) {
      layout.symbols = range.offsets;
      if (section.sh_link < sections.size()) {
        const Elf64_Shdr& names = sections[section.sh_link];
        layout.symbol_names = file.clip(names.sh_offset, names.sh_size);
      }
    }
    if (section.sh_type == SHT_NOBITS || (section.sh_flags & SHF_ALLOC) == 0) continue;
    if ((section.sh_flags & SHF_EXECINSTR) != 0) {
      // The kernel and the loader ignore sections, so one counts only if a segment agrees.
      const LoadedRange* segment = find_address(layout.code, range.address);
      if (segment != nullptr && segment->offset_of(range.address) == range.offsets.begin) {
        code.push_back({{range.offsets.begin, std::min(range.offsets.end, segment->offsets.end)},
                        range.address});
      }
    } else if (header.e_shstrndx < sections.size() &&
               is_eh_frame(file, section, sections[header.e_shstrndx])) {
      layout.eh_frame = range;
    }
  }
  layout.code = std::move(code);
}

std::vector<LoadedRange> ascending_and_disjoint(std::vector<LoadedRange> ranges) {
  std::sort(ranges.begin(), ranges.end(), [](const LoadedRange& left, const LoadedRange& right) {
    return left.offsets.begin < right.offsets.begin;
  });
  std::vector<LoadedRange> kept;
  std::uint64_t total = 0;
  for (const LoadedRange& range : ranges) {
    if (range.offsets.size() == 0 || range.address + range.offsets.size() < range.address) continue;
    if (!kept.empty() && range.offsets.begin < kept.back().offsets.end) continue;
    total += range.offsets.size();
    if (total > kMaxCodeSize) return {};
    kept.push_back(range);
  }
  return kept;
}

}  // namespace

std::optional<ElfLayout> ElfLayout::read(FileReader& file, std::uint16_t machine) {
  const std::optional<Elf64_Ehdr> header = file.value_at<Elf64_Ehdr>(0);
  if (!header || !is_loadable(*header, machine)) return std::nullopt;
  ElfLayout layout;
  read_segments(file, *header, layout);
  read_sections(file, *header, layout);
  layout.code = ascending_and_disjoint(std::move(layout.code));
  return layout;
}

const LoadedRange* find_address(const std::vector<LoadedRange>& ranges, std::uint64_t address) {
  for (const LoadedRange& range : ranges) {
    if (address - range.address < range.offsets.size()) return &range;
  }
  return nullptr;
}

}  // namespace drec
