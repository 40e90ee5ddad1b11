// How a call becomes a record. The runtime and the supervisor both run this code, each with its
// own way to reach memory, so the two paths cannot disagree. Compiles freestanding.
#pragma once

#include <fcntl.h>

#include <cstdint>
#include <ctime>

#include "hashcheck/event_hash.h"
#include "logformat/packed_record.h"
#include "preload/descriptor_classes.h"
#include "syscalls/interpreter.h"
#include "syscalls/row.h"

namespace drec {

template <typename T>
concept RecordSink = GuestMemory<T> &&
    requires(T sink, const RecordHead& head, Range range, EventHash& hash) {
  sink.put_head(head);
  sink.put_input(head, PieceKind::kInput, range, hash);  // Also adds the bytes to the hash.
  sink.put_slot(head, PieceKind::kPathSlot, std::uint64_t{}, hash);
  sink.put_outcome(RecordOutcome{});
  sink.put_write(head, range);
  sink.put_end();
};

// What is known between a call's start and its end.
struct OpenRecord {
  RecordHead head;
  EventHash hash;
  Capacities capacities;
};

// How things stood when a call began, if its row's time-out needs that and the call can block.
struct WaitStart {
  std::timespec time;             // On CLOCK_MONOTONIC.
  std::uint64_t pending_signals;  // May be left zero unless a temporary mask unblocks a signal.
};

constexpr PieceKind payload_kind(DescriptorClass target) {
  if (target == DescriptorClass::kStdout) return PieceKind::kStdout;
  return target == DescriptorClass::kStderr ? PieceKind::kStderr : PieceKind::kPayload;
}

// Such an open may cut a mapped file short, so it is left to the supervisor.
constexpr bool opens_truncating(Handling handling, const Call& call) {
  return (handling == Handling::kOpen && (call.args[1] & O_TRUNC) != 0) ||
         (handling == Handling::kOpenAt && (call.args[2] & O_TRUNC) != 0);
}

// How far each slot lies from the thread pointer. 0 until the program has announced it.
using SlotDistances = BySlotKind<std::uint64_t>;

// Runs before the call, which may overwrite its own inputs. `record.head.call` is already set.
template <RecordSink Sink>
void begin_record(OpenRecord& record, const Row& row, const CallRegisters& registers,
                  const SlotDistances& slots, Sink& sink) {
  record.head.argument_count = row.argument_count;
  record.hash = EventHash{HashedEvent::kCall, registers};
  sink.put_head(record.head);
  for (const SlotKind kind : kSlotKinds) {
    if (const std::uint64_t distance = slots[raw(kind)]; distance != 0) [[unlikely]] {
      sink.put_slot(record.head, piece_of(kind), distance, record.hash);
    }
  }
  for_each_input(row, record.head.call, sink, record.capacities, [&](Range range, InputKind kind) {
    sink.put_input(record.head, kind == InputKind::kText ? PieceKind::kText : PieceKind::kInput,
                   range, record.hash);
  });
}

// Leaves `record` as it is, so that the supervisor can do this again after the runtime gave up.
template <RecordSink Sink>
EventHash finish_record(const OpenRecord& record, const Row& row, std::int64_t result,
                        PieceKind payload, Sink& sink) {
  EventHash hash = record.hash;
  for_each_payload(row, record.head.call, result, sink,
                   [&](Range range) { sink.put_input(record.head, payload, range, hash); });
  sink.put_outcome({hash.check(), result});
  for_each_write(row, record.head.call, result, record.capacities, sink,
                 [&](Range range) { sink.put_write(record.head, range); });
  sink.put_end();
  return hash;
}

}  // namespace drec
