#include "tracer/record/remote_sink.h"

#include <sys/mman.h>

#include <algorithm>

#include "preload/shared_state.h"
#include "tracer/control/x86_64/event_hashes.h"

namespace drec {
namespace {

constexpr std::uint64_t kMostInlineBytes = std::uint64_t{64} << 10;

Bytes read_all(const MemoryReader& memory, Range range) {
  Bytes bytes(range.size);
  bytes.resize(memory.read_some(range.start, bytes));
  return bytes;
}

}  // namespace

bool RemoteSink::read(GuestAddress address, void* out, std::size_t size) const {
  return memory_.read_some(address, {static_cast<std::uint8_t*>(out), size}) == size;
}

std::uint64_t RemoteSink::text_size(GuestAddress address, std::uint64_t limit) const {
  std::array<std::uint8_t, 512> part;
  std::uint64_t size = 0;
  while (size < limit) {
    const std::size_t wanted = std::min<std::uint64_t>(limit - size, part.size());
    const auto end = part.begin() + memory_.read_some(address + size, {part.data(), wanted});
    const auto terminator = std::find(part.begin(), end, 0);
    size += terminator - part.begin();
    if (terminator != end) return size + 1;
    if (end != part.begin() + wanted) break;
  }
  return size;
}

template <typename Put>
void RemoteSink::put(std::size_t most, Put put_at) {
  const std::size_t used = record_.size();
  record_.resize(used + most);
  record_.resize(put_at(record_.data() + used) - record_.data());
}

void RemoteSink::put_head(const RecordHead& head) {
  put(packed::kMaxHead, [&](std::uint8_t* out) { return packed::put_head(out, head); });
}

void RemoteSink::put_input(const RecordHead& head, PieceKind kind, Range range, EventHash& hash) {
  if (ignores_inputs_) return;
  if (kind == PieceKind::kText) {
    const Bytes text = read_all(memory_, range);
    hash.add_bytes(text.data(), text.size());
    put_piece(head, kind, {range.start, text.size()}, text);
  } else {
    put_piece(head, kind, {range.start, hash_memory(memory_, range, hash)}, {});
  }
}

void RemoteSink::put_slot(const RecordHead& head, PieceKind kind, std::uint64_t distance,
                          EventHash& hash) {
  const Range range{thread_pointer_ + distance, sizeof(HashSlot)};
  const Bytes slot = read_all(memory_, range);
  if (slot.size() != range.size) return;  // The thread is none of libc's.
  hash.add_bytes(slot.data(), slot.size());
  put_piece(head, kind, range, slot);
}

void RemoteSink::put_outcome(RecordOutcome outcome) {
  failed_call_ = is_error(outcome.result);
  put(packed::kMaxOutcome, [&](std::uint8_t* out) { return packed::put_outcome(out, outcome); });
}

void RemoteSink::put_write(const RecordHead& head, Range range) {
  if (ignores_writes_) return;
  if (failed_call_) range = writable_part(range);
  if (record_.size() + range.size > kMostInlineBytes) {
    large_writes_.push_back(range);
    return;
  }
  const Bytes bytes = read_all(memory_, range);
  put_piece(head, PieceKind::kWrite, {range.start, bytes.size()}, bytes);
}

void RemoteSink::put_end() { put(1, packed::put_end); }

void RemoteSink::put_piece(const RecordHead& head, PieceKind kind, Range range, ByteView stored) {
  if (range.empty()) return;
  put(packed::kMaxPieceHead,
      [&](std::uint8_t* out) { return packed::put_piece(out, head, kind, range); });
  record_.insert(record_.end(), stored.begin(), stored.end());
}

// A failed call proves nothing about its buffers: they may run into code, or into drec's pages.
Range RemoteSink::writable_part(Range range) {
  if (!maps_) {
    Result<std::vector<MapsEntry>> maps = read_maps(task_);
    maps_ = maps ? *std::move(maps) : std::vector<MapsEntry>{};
  }
  GuestAddress end = range.start;
  for (const MapsEntry& entry : *maps_) {
    const bool writable =
        (entry.protection & PROT_WRITE) != 0 && !entry.range.overlaps(kRuntimeArea);
    if (writable && entry.range.contains(end)) end = entry.range.end();
  }
  return {range.start, std::min(range.size, end - range.start)};
}

}  // namespace drec
