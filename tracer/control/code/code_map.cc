#include "tracer/control/code/code_map.h"

#include <elf.h>

#include <algorithm>

namespace drec {
namespace {

constexpr std::uint64_t kMaxSymbols = 2'000'000;
// A function is decoded whole. A longer one is treated like code without known bounds.
constexpr std::uint64_t kMaxFunctionSize = 1 << 20;
// Shorter gaps between described functions are not worth loading the symbols for.
constexpr std::uint64_t kLongestAlignment = 64;

Contents contents_of(const Elf64_Sym& symbol) {
  switch (ELF64_ST_TYPE(symbol.st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
      return Contents::kFunction;
    case STT_OBJECT:
      return Contents::kData;
    default:
      return Contents::kUnknown;
  }
}

// Cuts a stretch of unknown contents down to the part around `address` that a table leaves.
void narrow(Stretch& stretch, const LoadedRange& code, std::uint64_t address,
            const Neighbours& neighbours) {
  const std::uint64_t begin = code.address_of(stretch.offsets.begin);
  std::uint64_t end = std::min(code.address_of(stretch.offsets.end), neighbours.next_begin);
  if (neighbours.last) {
    const auto& [addresses, contents] = *neighbours.last;
    if (!addresses.contains(address)) {
      if (addresses.end >= begin) {
        stretch.offsets.begin = code.offset_of(addresses.end);
        stretch.trails_function = addresses.size() != 0 && contents != Contents::kData;
      }
    } else if (addresses.begin >= begin) {
      stretch.offsets.begin = code.offset_of(addresses.begin);
      stretch.contents = contents;
      stretch.trails_function = false;
      end = std::min(end, addresses.end);
    }
  }
  stretch.offsets.end = code.offset_of(end);
}

}  // namespace

CodeMap::CodeMap(FileReader& file, const ElfLayout& layout)
    : file_(file), layout_(layout), unwind_table_(file, layout) {}

std::optional<Stretch> CodeMap::stretch_at(std::uint64_t offset) {
  if (latest_.offsets.contains(offset)) return latest_;
  const auto code =
      std::partition_point(layout_.code.begin(), layout_.code.end(),
                           [&](const LoadedRange& range) { return range.offsets.end <= offset; });
  if (code == layout_.code.end() || !code->offsets.contains(offset)) return std::nullopt;

  const std::uint64_t address = code->address_of(offset);
  Stretch stretch{code->offsets};
  narrow(stretch, *code, address, unwind_table_.around(address));
  if (stretch.contents == Contents::kUnknown && stretch.offsets.size() >= kLongestAlignment) {
    narrow(stretch, *code, address, neighbours_in(symbols(), address));
  }
  if (stretch.is_function() && stretch.offsets.size() > kMaxFunctionSize) {
    stretch.contents = Contents::kUnknown;
  }
  return latest_ = stretch;
}

const std::vector<Extent>& CodeMap::symbols() {
  if (symbols_) return *symbols_;
  std::vector<Extent>& extents = symbols_.emplace();
  const std::uint64_t count = layout_.symbols.size() / sizeof(Elf64_Sym);
  if (count > kMaxSymbols || layout_.code.empty()) return extents;
  const LoadedRange& last_code = layout_.code.back();
  const CodeRange code{layout_.code.front().address, last_code.address_of(last_code.offsets.end)};

  for (std::uint64_t index = 0; index < count; ++index) {
    const auto symbol =
        file_.value_at<Elf64_Sym>(layout_.symbols.begin + index * sizeof(Elf64_Sym));
    if (!symbol) break;
    const Extent extent{{symbol->st_value, symbol->st_value + symbol->st_size},
                        contents_of(*symbol)};
    if (symbol->st_shndx != SHN_UNDEF && extent.contents != Contents::kUnknown &&
        code.contains(extent.addresses.begin) && extent.addresses.begin <= extent.addresses.end) {
      extents.push_back(extent);
    }
  }
  sort_extents(extents);
  // Aliases and inner entries would hide the symbol that encloses them.
  const auto encloses = [](const Extent& outer, const Extent& inner) {
    return outer.addresses.contains(inner.addresses.begin);
  };
  std::size_t kept = 0;
  for (const Extent& extent : extents) {
    if (kept == 0 || !encloses(extents[kept - 1], extent)) extents[kept++] = extent;
  }
  extents.resize(kept);
  return extents;
}

}  // namespace drec
