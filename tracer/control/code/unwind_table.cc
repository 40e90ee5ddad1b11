#include "tracer/control/code/unwind_table.h"

#include <dwarf.h>

#include <string>

namespace drec {
namespace {

constexpr std::uint64_t kMaxUnindexedSize = 64 << 20;
constexpr std::size_t kMaxCommons = 4096;
// Enough for the fields of a CIE or an FDE that come before its instructions.
constexpr std::size_t kEntryHeadSize = 64;
constexpr std::uint8_t kFormatMask = 0x0f;

// The start of .eh_frame_hdr, in the one form that linkers write and unwinders search.
struct IndexHeader {
  std::uint8_t version;
  std::uint8_t pointer_encoding;
  std::uint8_t count_encoding;
  std::uint8_t entry_encoding;
  std::int32_t eh_frame;
  std::uint32_t count;
};

// Both count from the header's address.
struct IndexEntry {
  std::int32_t function;
  std::int32_t description;
};

// Reads zeros once it has failed.
class Cursor {
 public:
  explicit Cursor(ByteView bytes) : bytes_(bytes) {}

  bool failed() const { return failed_; }

  template <typename T>
  T take() {
    T value{};
    failed_ = failed_ || bytes_.size() < sizeof value;
    if (failed_) return value;
    std::memcpy(&value, bytes_.data(), sizeof value);
    bytes_ = bytes_.subspan(sizeof value);
    return value;
  }

  void skip_leb128() {
    while ((take<std::uint8_t>() & 0x80) != 0) {
    }
  }

  std::uint64_t take_encoded(std::uint8_t encoding) {
    switch (encoding & kFormatMask) {
      case DW_EH_PE_udata4:
        return take<std::uint32_t>();
      case DW_EH_PE_sdata4:
        return take<std::int32_t>();
      case DW_EH_PE_absptr:
      case DW_EH_PE_udata8:
      case DW_EH_PE_sdata8:
        return take<std::uint64_t>();
      default:
        failed_ = true;
        return 0;
    }
  }

 private:
  ByteView bytes_;
  bool failed_ = false;
};

std::uint64_t entry_offset(const LoadedRange& index, std::uint64_t number) {
  return index.offsets.begin + sizeof(IndexHeader) + number * sizeof(IndexEntry);
}

}  // namespace

UnwindTable::UnwindTable(FileReader& file, const ElfLayout& layout) : file_(file), layout_(layout) {
  if (!layout.eh_frame_hdr) return;
  const LoadedRange& index = *layout.eh_frame_hdr;
  const std::optional<IndexHeader> header = file.value_at<IndexHeader>(index.offsets.begin);
  if (header && header->version == 1 &&
      header->pointer_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
      header->count_encoding == DW_EH_PE_udata4 &&
      header->entry_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
      entry_offset(index, header->count) <= index.offsets.end) {
    index_size_ = header->count;
  }
}

Neighbours UnwindTable::around(std::uint64_t address) {
  if (index_size_ != 0) return search_index(address);
  if (!descriptions_) descriptions_ = all_descriptions();
  return neighbours_in(*descriptions_, address);
}

Neighbours UnwindTable::search_index(std::uint64_t address) {
  const LoadedRange& index = *layout_.eh_frame_hdr;
  std::uint32_t low = 0;
  for (std::uint32_t high = index_size_; low < high;) {
    const std::uint32_t middle = low + (high - low) / 2;
    const auto entry = file_.value_at<IndexEntry>(entry_offset(index, middle));
    if (entry && index.address + entry->function <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  std::optional<Extent> last = indexed_description(low - 1);
  std::optional<Extent> next = indexed_description(low);
  if (last && last->addresses.begin > address) {  // The extra byte of a signal frame.
    next = std::exchange(last, indexed_description(low - 2));
  }
  Neighbours neighbours;
  if (last && last->addresses.begin <= address) neighbours.last = last;
  if (next && next->addresses.begin > address) neighbours.next_begin = next->addresses.begin;
  return neighbours;
}

std::optional<Extent> UnwindTable::indexed_description(std::uint32_t number) {
  if (number >= index_size_) return std::nullopt;
  const LoadedRange& index = *layout_.eh_frame_hdr;
  const auto entry = file_.value_at<IndexEntry>(entry_offset(index, number));
  if (!entry) return std::nullopt;
  const std::uint64_t address = index.address + entry->description;
  const LoadedRange* segment = find_address(layout_.segments, address);
  if (segment == nullptr) return std::nullopt;
  return description_at(*segment, segment->offset_of(address));
}

std::vector<Extent> UnwindTable::all_descriptions() {
  if (!layout_.eh_frame || layout_.eh_frame->offsets.size() > kMaxUnindexedSize) return {};
  const LoadedRange& section = *layout_.eh_frame;
  std::vector<Extent> extents;
  for (std::uint64_t offset = section.offsets.begin; offset < section.offsets.end;) {
    const std::optional<std::uint32_t> length = file_.value_at<std::uint32_t>(offset);
    if (!length || *length == 0) break;
    if (const std::optional<Extent> extent = description_at(section, offset)) {
      extents.push_back(*extent);
    }
    offset += sizeof *length + *length;
  }
  sort_extents(extents);
  return extents;
}

std::optional<Extent> UnwindTable::description_at(const LoadedRange& range, std::uint64_t offset) {
  const std::uint64_t link_offset = offset + sizeof(std::uint32_t);
  const std::optional<std::uint32_t> link = file_.value_at<std::uint32_t>(link_offset);
  if (!link || *link == 0) return std::nullopt;
  if (commons_.size() == kMaxCommons) commons_.clear();
  const auto [known, is_new] = commons_.try_emplace(link_offset - *link);
  if (is_new) known->second = parse_common(known->first);
  if (!known->second) return std::nullopt;
  const Common& common = *known->second;

  const std::uint64_t begin_offset = link_offset + sizeof *link;
  Cursor cursor{file_.view(begin_offset, kEntryHeadSize)};
  std::uint64_t begin = cursor.take_encoded(common.encoding);
  if ((common.encoding & DW_EH_PE_pcrel) != 0) begin += range.address_of(begin_offset);
  const std::uint64_t end = begin + cursor.take_encoded(common.encoding);
  if (cursor.failed() || end <= begin) return std::nullopt;
  // Unwinders look up a return address less one, so glibc describes its aligned signal trampoline
  // from one byte earlier, which is the tail of a NOP.
  if (common.is_signal_frame && begin % 8 == 7) ++begin;
  return Extent{{begin, end},
                common.has_landing_pads ? Contents::kFunctionWithLandingPads : Contents::kFunction};
}

std::optional<UnwindTable::Common> UnwindTable::parse_common(std::uint64_t offset) {
  Cursor cursor{file_.view(offset, kEntryHeadSize)};
  cursor.take<std::uint32_t>();  // Its length.
  if (cursor.take<std::uint32_t>() != 0) return std::nullopt;
  if (const auto version = cursor.take<std::uint8_t>(); version != 1 && version != 3) {
    return std::nullopt;
  }
  std::string augmentation;
  while (const char letter = cursor.take<char>()) augmentation += letter;
  cursor.skip_leb128();  // Code alignment.
  cursor.skip_leb128();  // Data alignment.
  cursor.skip_leb128();  // The register of the return address.

  Common common;
  for (const char letter : augmentation) {
    switch (letter) {
      case 'z':
        cursor.skip_leb128();
        break;
      case 'P':
        cursor.take_encoded(cursor.take<std::uint8_t>());
        break;
      case 'L':
        cursor.take<std::uint8_t>();
        common.has_landing_pads = true;
        break;
      case 'R':
        common.encoding = cursor.take<std::uint8_t>();
        break;
      case 'S':
        common.is_signal_frame = true;
        break;
      default:
        return std::nullopt;
    }
  }
  if (cursor.failed() || (common.encoding & ~(kFormatMask | DW_EH_PE_pcrel)) != 0) {
    return std::nullopt;
  }
  return common;
}

}  // namespace drec
