#include "tracer/control/code/named_functions.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

namespace drec {

std::vector<NamedFunction> find_named_functions(const FileReader& file, const ElfLayout& layout,
                                                std::span<const std::string_view> names) {
  constexpr std::uint64_t kLargestTable = std::uint64_t{256} << 20;
  if (std::max(layout.symbols.size(), layout.symbol_names.size()) > kLargestTable) return {};
  const Bytes symbols = file.read(layout.symbols.begin, layout.symbols.size());
  Bytes strings = file.read(layout.symbol_names.begin, layout.symbol_names.size());
  strings.push_back(0);

  std::vector<NamedFunction> found;
  for (std::size_t at = 0; at + sizeof(Elf64_Sym) <= symbols.size(); at += sizeof(Elf64_Sym)) {
    Elf64_Sym symbol{};
    std::memcpy(&symbol, &symbols[at], sizeof symbol);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
        symbol.st_name >= strings.size()) {
      continue;
    }
    const std::string_view versioned{reinterpret_cast<const char*>(&strings[symbol.st_name])};
    const auto name = std::ranges::find(names, versioned.substr(0, versioned.find('@')));
    const LoadedRange* code =
        name != names.end() ? find_address(layout.code, symbol.st_value) : nullptr;
    if (code == nullptr) continue;
    found.push_back(
        {static_cast<std::size_t>(name - names.begin()), code->offset_of(symbol.st_value)});
  }
  return found;
}

}  // namespace drec
