#include "preload/runtime/runtime.h"

namespace drec {
namespace {

// False if the buffer is too full.
bool append_output(const Piece& piece, std::uint32_t& used) {
  auto& output = shared_state().output;
  const std::uint64_t room = output.size() - used;
  if (piece.range.size > room || sizeof(OutputHeader) > room - piece.range.size) return false;
  const OutputHeader header{static_cast<std::uint32_t>(piece.range.size), piece.kind};
  __builtin_memcpy(output.data() + used, &header, sizeof header);
  __builtin_memcpy(output.data() + used + sizeof header, pointer_to(piece.range.start),
                   header.size);
  used += static_cast<std::uint32_t>(sizeof header + header.size);
  return true;
}

}  // namespace

// On any difference the call is left to the supervisor, which finds it again and reports it.
[[gnu::flatten]] Next replay_call(CallFrame& frame) {
  SharedState& shared = shared_state();
  const Progress& before = shared.progress.current();
  const std::uint8_t* records = shared.records.data();
  RecordReader reader{records + before.record_bytes, records + shared.records_end};
  if (!reader.head().describes(frame.registers.call())) return Next::kLeaveToSupervisor;

  EventHash hash{HashedEvent::kCall, frame.registers};
  std::uint32_t output_bytes = before.output_bytes;
  for (Piece piece = reader.input(); piece.kind != PieceKind::kEnd; piece = reader.input()) {
    const bool is_wanted =
        shared.passes_on_payloads ? is_payload(piece.kind) : is_output(piece.kind);
    if (is_wanted && !append_output(piece, output_bytes)) return Next::kLeaveToSupervisor;
    hash.add_bytes(pointer_to(piece.range.start), piece.range.size);
  }
  const RecordOutcome outcome = reader.outcome();
  if (outcome.check != hash.check()) return Next::kLeaveToSupervisor;

  // The writes may overwrite the inputs and then fault, so the supervisor could not hash again.
  frame.record.hash = hash;
  frame.result = outcome.result;
  frame.called = 1;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  for (Piece piece = reader.write(); piece.kind != PieceKind::kEnd; piece = reader.write()) {
    __builtin_memcpy(pointer_to(piece.range.start), piece.bytes, piece.range.size);
  }
  if (reader.malformed()) return Next::kLeaveToSupervisor;

  shared.progress.commit({before.events + 1, hash.extend(before.chain),
                          static_cast<std::uint32_t>(reader.position() - records), output_bytes});
  return Next::kReturn;
}

}  // namespace drec
