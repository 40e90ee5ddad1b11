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

std::size_t size_of(const ExtendedRegisters& registers) {
  std::size_t size = 0;
  for (const auto& component : registers.components) {
    size += kComponentWeight + component.bytes.size();
  }
  return size;
}

std::size_t size_of(const item::StartProgram& start) {
  std::size_t size = start.path.size();
  for (const std::string& argument : start.arguments) size += kArgumentWeight + argument.size();
  return size;
}

Flaw unless(bool holds, std::string_view flaw) { return holds ? Flaw{} : flaw; }

Flaw flaw_in_memory(Range range) {
  return unless(range.start <= range.end(), "a range of memory that ends past 2^64");
}

Flaw flaw_in_file(std::uint64_t offset, std::uint64_t size) {
  return unless(offset <= INT64_MAX && size <= INT64_MAX - offset,
                "a range of a file that ends past 2^63");
}

Flaw flaw_in_signal(int number) {
  return unless(number >= 1 && number <= kLastSignal, "a signal outside 1 to 64");
}

Flaw flaw_in_stream(StreamId stream) {
  return unless(raw(stream) < kMaxSubjects, "more than 2^22 streams");
}

Flaw flaw_in(const ExtendedRegisters& registers) {
  return unless(std::ranges::all_of(registers.components,
                                    [](const auto& part) { return part.index < kComponentCount; }),
                "a register component outside 0 to 63");
}

Flaw flaw_in(const item::Position& position) {
  using item::Position;
  const auto& pages = position.changed_pages;
  if (position.code.size() > Position::kMaxCode) return "a position with over 32 bytes of code";
  if (position.witnesses.size() > Position::kMaxWitnesses)
    return "a position with over 64 witnesses";
  if (pages.size() > Position::kMaxChangedPages) return "a position with over 2^17 pages";
  if (!std::ranges::is_sorted(pages, {}, &Position::Page::address)) {
    return "a position whose pages are out of order";
  }
  return flaw_in(position.extended);
}

Flaw flaw_in_fields(const Item& item) {
  return std::visit(
      Overloaded{
          [](const item::Calls& calls) {
            return unless(calls.count > 0 && calls.count <= calls.records.size(),
                          "a count of calls that does not fit their records");
          },
          [](const item::EnterCall& enter) {
            return unless(!enter.record.empty(), "a call without a record");
          },
          [](const item::FailedAllocation& failed) {
            return unless(failed.function.size() <= item::FailedAllocation::kMaxName,
                          "an allocator's name of over 64 bytes");
          },
          [](const item::Fork& fork) { return flaw_in_stream(fork.copy); },
          [](const item::LeaveByExec& leave) { return flaw_in_stream(leave.next); },
          [](const item::Signal& signal) { return flaw_in_signal(signal.number); },
          [](const item::Exit& exit) {
            if (exit.killed) return flaw_in_signal(exit.code);
            return unless(exit.code >= 0 && exit.code <= kLastExitStatus,
                          "an exit status outside 0 to 255");
          },
          [](const item::MapMemory& map) {
            const Flaw flaw = flaw_in_memory(map.range);
            return flaw || !map.file ? flaw : flaw_in_file(map.offset, map.range.size);
          },
          [](const item::UnmapMemory& unmap) { return flaw_in_memory(unmap.range); },
          [](const item::ProtectMemory& protect) { return flaw_in_memory(protect.range); },
          [](const item::RemapMemory& remap) {
            const Flaw flaw = flaw_in_memory(remap.from);
            return flaw ? flaw : flaw_in_memory(remap.to);
          },
          [](const item::DiscardMemory& discard) { return flaw_in_memory(discard.range); },
          [](const item::WriteMemory& write) {
            return flaw_in_memory({write.address, write.bytes.size()});
          },
          [](const item::SetRegisters& set) {
            return set.extended ? flaw_in(*set.extended) : Flaw{};
          },
          [](const item::Position& position) { return flaw_in(position); },
          [](const item::WriteFile& write) {
            return flaw_in_file(write.offset, write.bytes.size());
          },
          [](const item::ResizeFile& resize) { return flaw_in_file(0, resize.size); },
          [](const item::ClearFile& clear) { return flaw_in_file(clear.offset, clear.size); },
          [](const auto&) { return Flaw{}; },
      },
      item);
}

}  // namespace

std::size_t variable_size(const Item& item) {
  return std::visit(
      Overloaded{
          [](const item::Calls& calls) { return calls.records.size(); },
          [](const item::EnterCall& enter) { return enter.record.size(); },
          [](const item::StartProgram& start) { return size_of(start); },
          [](const item::WriteMemory& write) { return write.bytes.size(); },
          [](const item::CpuidSites& sites) { return std::span{sites.addresses}.size_bytes(); },
          [](const item::SetRegisters& set) { return set.extended ? size_of(*set.extended) : 0; },
          [](const item::Position& position) {
            return size_of(position.extended) + position.code.size() +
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

std::size_t weight_of(const Item& item) { return kFixedWeight + variable_size(item); }

Flaw flaw_of(const Item& item) {
  if (variable_size(item) > item::kMaxBytes) return "an item of over 2 MiB";
  return flaw_in_fields(item);
}

}  // namespace drec::logformat
