// Decodes and describes packed records, and writes them again.
#include <cstring>

#include "logformat/describe_event.h"
#include "syscalls/describe.h"
#include "tests/fuzz/targets.h"

namespace drec::fuzz {
namespace {

ByteView stored_in(const Piece& piece) {
  return is_stored(piece.kind) ? ByteView{piece.bytes, piece.range.size} : ByteView{};
}

void check_pieces(const std::vector<Piece>& pieces, ByteView record) {
  for (const Piece& piece : pieces) {
    if (!is_stored(piece.kind)) continue;
    const auto offset = static_cast<std::size_t>(piece.bytes - record.data());
    require(offset <= record.size() && piece.range.size <= record.size() - offset,
            "stored bytes lie within their record");
    if (is_slot(piece.kind)) {
      require(std::ranges::equal(bytes_of(execution_hash_in(piece).slot), stored_in(piece)),
              "a slot is whole");
    }
  }
}

// Each part goes through a buffer with just the room that the writers reserve.
Bytes pack(const DecodedCall& call) {
  Bytes record;
  const auto put = [&](std::size_t room, auto write) {
    Bytes part(room);
    record.insert(record.end(), part.data(), write(part.data()));
  };
  const auto put_pieces = [&](const std::vector<Piece>& pieces) {
    for (const Piece& piece : pieces) {
      put(packed::kMaxPieceHead,
          [&](auto* out) { return packed::put_piece(out, call.head, piece.kind, piece.range); });
      std::ranges::copy(stored_in(piece), std::back_inserter(record));
    }
  };
  put(packed::kMaxHead, [&](auto* out) { return packed::put_head(out, call.head); });
  put_pieces(call.inputs);
  put(packed::kMaxOutcome, [&](auto* out) { return packed::put_outcome(out, call.outcome); });
  put_pieces(call.writes);
  put(1, packed::put_end);
  return record;
}

bool are_equal(const std::vector<Piece>& some, const std::vector<Piece>& others) {
  return std::ranges::equal(some, others, [](const Piece& one, const Piece& other) {
    return one.kind == other.kind && one.range == other.range &&
           std::ranges::equal(stored_in(one), stored_in(other));
  });
}

void check_packing(const DecodedCall& call) {
  const Bytes record = pack(call);
  RecordReader reader{record.data(), record.data() + record.size()};
  DecodedCall again;
  require(decode_call(reader, again) && reader.position() == record.data() + record.size(),
          "a record that was written can be read");
  require(again.head.call == call.head.call && again.head.legacy == call.head.legacy &&
              again.outcome.check == call.outcome.check &&
              again.outcome.result == call.outcome.result && are_equal(again.inputs, call.inputs) &&
              are_equal(again.writes, call.writes),
          "a record comes back as it was written");
}

}  // namespace

bool try_records(ByteView input) {
  const std::uint8_t* const end = input.data() + input.size();
  RecordReader reader{input.data(), end};
  for (DecodedCall call; reader.position() != end;) {
    const std::uint8_t* const start = reader.position();
    const bool is_whole = decode_call(reader, call);
    require(reader.position() > start && reader.position() <= end, "the reader moves on");
    // The runtime uses each piece before it knows whether the rest is whole.
    check_pieces(call.inputs, {start, reader.position()});
    check_pieces(call.writes, {start, reader.position()});
    if (!is_whole) return start != input.data();
    require(is_printable(describe(call)) && is_printable(describe_request(call.head.call)),
            "a call is described in plain text");
    check_packing(call);
  }
  return !input.empty();
}

}  // namespace drec::fuzz
