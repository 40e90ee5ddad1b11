// The supervisor's RecordSink. Where the runtime would give up, it clips a range to the memory
// that exists, and leaves large writes for the caller to log in pieces.
#pragma once

#include <optional>
#include <vector>

#include "base/process_maps.h"
#include "preload/call_record.h"
#include "tracer/control/page_cache.h"
#include "tracer/control/remote_memory.h"

namespace drec {

class RemoteSink {
 public:
  // `begun` is the part of the record made so far.
  RemoteSink(LiveTid task, const RemoteMemory& memory, Bytes begun = {})
      : task_(task), memory_(memory), record_(std::move(begun)) {}

  bool read(GuestAddress address, void* out, std::size_t size) const;
  std::uint64_t text_size(GuestAddress address, std::uint64_t limit) const;

  void put_head(const RecordHead& head);
  void put_input(const RecordHead& head, PieceKind kind, Range range, EventHash& hash);
  void put_slot(const RecordHead& head, PieceKind kind, std::uint64_t distance, EventHash& hash);
  void put_outcome(RecordOutcome outcome);
  void put_write(const RecordHead& head, Range range);
  void put_end();

  // For a call that moves its buffers one way or the other, which its row cannot tell.
  void set_thread_pointer(GuestAddress address) { thread_pointer_ = address; }
  void ignore_inputs() { ignores_inputs_ = true; }
  void ignore_writes() { ignores_writes_ = true; }

  Bytes take_record() { return std::move(record_); }
  const std::vector<Range>& large_writes() const { return large_writes_; }

 private:
  template <typename Put>
  void put(std::size_t most, Put put_at);
  void put_piece(const RecordHead& head, PieceKind kind, Range range, ByteView stored);
  Range writable_part(Range range);

  LiveTid task_;
  PageCache memory_;
  Bytes record_;
  std::vector<Range> large_writes_;
  bool failed_call_ = false;
  GuestAddress thread_pointer_;
  bool ignores_inputs_ = false;
  bool ignores_writes_ = false;
  std::optional<std::vector<MapsEntry>> maps_;
};

}  // namespace drec
