#include "replayer/blocks/instrumented_code.h"

#include <algorithm>

#include "replayer/inspect/elf_module.h"

namespace drec {
namespace {

// Yields zeros past its end.
class TableReader {
 public:
  explicit TableReader(ByteView bytes) : bytes_(bytes) {}

  std::size_t left() const { return bytes_.size(); }

  template <typename T>
  T fixed() {
    T value{};
    const std::size_t size = std::min(sizeof value, left());
    std::copy_n(bytes_.begin(), size, mutable_bytes_of(value).begin());
    bytes_ = bytes_.subspan(size);
    return value;
  }

  std::uint64_t varying() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t part = fixed<std::uint8_t>();
      value |= (part & 0x7f) << shift;
      if (part < 0x80) break;
    }
    return value;
  }

 private:
  ByteView bytes_;
};

CodePart read_part(TableReader& table, std::uint64_t bias) {
  CodePart part;
  part.range.start = GuestAddress{table.fixed<std::uint64_t>() + bias};
  part.identity = table.fixed<std::uint32_t>();
  part.tally = std::min(table.fixed<TallyRegister>(), TallyRegister::kNone);
  part.range.size = table.varying();
  GuestAddress site = part.range.start;
  for (std::uint64_t left = table.varying(); left > 0 && table.left() > 0; --left) {
    site = site + static_cast<std::uint32_t>(table.varying());
    if (part.range.contains(site)) part.sites.push_back(site);
  }
  return part;
}

GuestAddress start_of(const CodePart& part) { return part.range.start; }

std::vector<CodePart> read_parts(const LoadedFile& mapping) {
  const std::optional<ElfModule> module = ElfModule::open(*mapping.file);
  const std::optional<std::uint64_t> linked_at =
      module ? module->address_of_code_page(mapping.offset) : std::nullopt;
  if (!linked_at) return {};

  std::vector<CodePart> parts;
  for (TableReader table{module->section(kSiteTableSection)}; table.left() > 0;) {
    CodePart part = read_part(table, mapping.range.start.value() - *linked_at);
    const Range& range = part.range;
    if (!range.empty() && mapping.range.contains(range.start) &&
        range.size <= mapping.range.end() - range.start) {
      parts.push_back(std::move(part));
    }
  }
  std::ranges::sort(parts, {}, start_of);
  // A linker may have folded equal functions.
  const auto overlap = [](const CodePart& a, const CodePart& b) {
    return a.range.overlaps(b.range);
  };
  parts.erase(std::unique(parts.begin(), parts.end(), overlap), parts.end());
  return parts;
}

}  // namespace

bool CodePart::has_site_at(GuestAddress address) const {
  return std::ranges::binary_search(sites, address);
}

InstrumentedCode InstrumentedCode::find(std::span<const LoadedFile> mappings) {
  InstrumentedCode code;
  for (const LoadedFile& mapping : mappings) {
    if (!mapping.is_executable) continue;
    std::vector<CodePart> parts = read_parts(mapping);
    if (!parts.empty()) code.modules.push_back({std::move(parts)});
  }
  return code;
}

const CodePart* InstrumentedCode::part_at(GuestAddress address) const {
  for (const CodeModule& module : modules) {
    const auto after = std::ranges::upper_bound(module.parts, address, {}, start_of);
    if (after != module.parts.begin() && after[-1].range.contains(address)) return &after[-1];
  }
  return nullptr;
}

}  // namespace drec
