// A packed record, taken apart.
#pragma once

#include <cstring>
#include <vector>

#include "logformat/items.h"
#include "logformat/packed_record.h"

namespace drec {

// The pieces point into the reader's bytes.
struct DecodedCall {
  RecordHead head;
  std::vector<Piece> inputs;
  RecordOutcome outcome;
  std::vector<Piece> writes;
};

// For a piece that is a slot.
inline item::ExecutionHash execution_hash_in(const Piece& piece) {
  const bool is_path = piece.kind == PieceKind::kPathSlot;
  item::ExecutionHash hash{is_path ? SlotKind::kPath : SlotKind::kEdges, piece.range.start, {}};
  std::memcpy(&hash.slot, piece.bytes, sizeof hash.slot);
  return hash;
}

// Reads one record, reusing the vectors of `out`. False if it is malformed.
inline bool decode_call(RecordReader& reader, DecodedCall& out) {
  out.inputs.clear();
  out.writes.clear();
  out.head = reader.head();
  for (Piece piece = reader.input(); piece.kind != PieceKind::kEnd; piece = reader.input()) {
    out.inputs.push_back(piece);
  }
  out.outcome = reader.outcome();
  for (Piece piece = reader.write(); piece.kind != PieceKind::kEnd; piece = reader.write()) {
    out.writes.push_back(piece);
  }
  return !reader.malformed();
}

}  // namespace drec
