#include "logformat/item_limits.h"

#include <algorithm>

#include "base/overloaded.h"
#include "logformat/chunk.h"

namespace drec::logformat {
namespace {

constexpr std::size_t kFixedWeight = 384;
constexpr std::size_t kComponentWeight = 32;
constexpr std::size_t kArgumentWeight = 48;
constexpr std::size_t kPageWeight = 12;
constexpr std::uint32_t kComponentCount = 64;  // The bits of XCR0.
constexpr int kLastSignal = 64;
constexpr int kLastExitStatus = 255;

static_assert(sizeof(Item) < kFixedWeight);

std::size_t variable_size(const ExtendedRegisters& registers) {
  std::size_t size = 0;
  for (const auto& component : registers.components) {
    size += kComponentWeight + component.bytes.size();
  }
  return size;
}

std::size_t variable_size(const item::StartProgram& start) {
  std::size_t size = start.path.size();
  for (const std::string& argument : start.arguments) size += kArgumentWeight + argument.size();
  return size;
}

std::size_t variable_size(const Item& item) {
  return std::visit(
      Overloaded{
          [](const item::Calls& calls) { return calls.records.size(); },
          [](const item::EnterCall& enter) { return enter.record.size(); },
          [](const item::StartProgram& start) { return variable_size(start); },
          [](const item::WriteMemory& write) { return write.bytes.size(); },
          [](const item::CpuidSites& sites) { return std::span{sites.addresses}.size_bytes(); },
          [](const item::SetRegisters& set) {
            return set.extended ? variable_size(*set.extended) : 0;
          },
          [](const item::Position& position) {
            return variable_size(position.extended) + position.code.size() +
                   std::span{position.witnesses}.size_bytes() +
                   position.changed_pages.size() * kPageWeight;
          },
          [](const item::FailedAllocation& failed) { return failed.function.size(); },
          [](const item::OpenFile& open) { return open.path.size(); },
          [](const item::WriteFile& write) { return write.bytes.size(); },
          [](const item::Output& output) { return output.bytes.size(); },
          [](const item::Digest& digest) { return std::span{digest.spans}.size_bytes(); },
          [](const auto& fixed) {
            static_assert(std::is_trivially_copyable_v<std::decay_t<decltype(fixed)>>);
            return std::size_t{0};
          },
      },
      item);
}

bool fits_memory(Range range) { return range.start <= range.end(); }

bool fits_file(std::uint64_t offset, std::uint64_t size) {
  return offset <= INT64_MAX && size <= INT64_MAX - offset;
}

bool is_signal(int number) { return number >= 1 && number <= kLastSignal; }

bool has_valid_fields(const ExtendedRegisters& registers) {
  return std::ranges::all_of(registers.components,
                             [](const auto& part) { return part.index < kComponentCount; });
}

bool has_valid_fields(const item::Position& position) {
  using item::Position;
  const auto& pages = position.changed_pages;
  return has_valid_fields(position.extended) && position.code.size() <= Position::kMaxCode &&
         position.witnesses.size() <= Position::kMaxWitnesses &&
         pages.size() <= Position::kMaxChangedPages &&
         std::ranges::is_sorted(pages, {}, &Position::Page::address);
}

bool has_valid_fields(const Item& item) {
  return std::visit(
      Overloaded{
          [](const item::Calls& calls) {
            return calls.count > 0 && calls.count <= calls.records.size();
          },
          [](const item::EnterCall& enter) { return !enter.record.empty(); },
          [](const item::FailedAllocation& failed) {
            return failed.function.size() <= item::FailedAllocation::kMaxName;
          },
          [](const item::Fork& fork) { return raw(fork.copy) < kMaxSubjects; },
          [](const item::LeaveByExec& leave) { return raw(leave.next) < kMaxSubjects; },
          [](const item::Signal& signal) { return is_signal(signal.number); },
          [](const item::Exit& exit) {
            return exit.killed ? is_signal(exit.code)
                               : exit.code >= 0 && exit.code <= kLastExitStatus;
          },
          [](const item::MapMemory& map) {
            return fits_memory(map.range) && (!map.file || fits_file(map.offset, map.range.size));
          },
          [](const item::UnmapMemory& unmap) { return fits_memory(unmap.range); },
          [](const item::ProtectMemory& protect) { return fits_memory(protect.range); },
          [](const item::RemapMemory& remap) {
            return fits_memory(remap.from) && fits_memory(remap.to);
          },
          [](const item::DiscardMemory& discard) { return fits_memory(discard.range); },
          [](const item::WriteMemory& write) {
            return fits_memory({write.address, write.bytes.size()});
          },
          [](const item::SetRegisters& set) {
            return !set.extended || has_valid_fields(*set.extended);
          },
          [](const item::Position& position) { return has_valid_fields(position); },
          [](const item::WriteFile& write) { return fits_file(write.offset, write.bytes.size()); },
          [](const item::ResizeFile& resize) { return fits_file(0, resize.size); },
          [](const item::ClearFile& clear) { return fits_file(clear.offset, clear.size); },
          [](const auto&) { return true; },
      },
      item);
}

}  // namespace

std::size_t weight_of(const Item& item) { return kFixedWeight + variable_size(item); }

bool is_valid(const Item& item) {
  return variable_size(item) <= item::kMaxBytes && has_valid_fields(item);
}

}  // namespace drec::logformat
