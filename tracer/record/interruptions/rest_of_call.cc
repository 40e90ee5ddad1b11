#include "tracer/record/interruptions/rest_of_call.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.h"
#include "tracer/record/interruptions/awaited_count.h"

namespace drec {
namespace {

using Kind = rows::PartialResult::Kind;
using rows::KernelIovec;
using rows::KernelMmsghdr;
using rows::KernelMsghdr;
using rows::Shape;
using Iovecs = std::vector<KernelIovec>;

// The scratch memory holds a piece's message header, and then its iovecs.
// Behind them lie those of a first part, from which pieces may in turn be made.
constexpr std::size_t kIovecsInPiece = 256;
constexpr std::size_t kFirstPartOffset = 5120;
constexpr std::size_t kIovecsInFirstPart = 128;
static_assert(kFirstPartOffset + sizeof(KernelMsghdr) + kIovecsInFirstPart * sizeof(KernelIovec) <
              sizeof(SharedState::scratch));
static_assert(sizeof(KernelMsghdr) + kIovecsInPiece * sizeof(KernelIovec) <= kFirstPartOffset);

const rows::Operand& data_of(const InCall& call) { return call.row->operands[0]; }

GuestAddress data_address(const InCall& call) {
  return GuestAddress{call.planned().args[data_of(call).argument]};
}

KernelMsghdr read_header(const StoppedGuest& guest, GuestAddress address) {
  return guest.space.memory.read<KernelMsghdr>(address).value_or(KernelMsghdr{});
}

Iovecs read_iovecs(const StoppedGuest& guest, GuestAddress start, std::uint64_t count) {
  Iovecs iovecs(std::min(count, rows::kMaxIovecs));
  const MutableByteView bytes{reinterpret_cast<std::uint8_t*>(iovecs.data()),
                              iovecs.size() * sizeof(KernelIovec)};
  iovecs.resize(guest.space.memory.read_some(start, bytes) / sizeof(KernelIovec));
  return iovecs;
}

Iovecs buffers_of(const StoppedGuest& guest, const InCall& call) {
  const rows::Operand& data = data_of(call);
  if (data.shape == Shape::kMessage) {
    const KernelMsghdr header = read_header(guest, data_address(call));
    return read_iovecs(guest, header.iovecs, header.iovec_count);
  }
  const std::uint64_t count = rows::items_in_argument(data.extent, call.planned());
  if (data.shape == Shape::kIovecs) return read_iovecs(guest, data_address(call), count);
  return {{data_address(call), count}};
}

// As far as the kernel goes in one call.
std::uint64_t size_of(const Iovecs& buffers) {
  std::uint64_t size = 0;
  for (const KernelIovec& each : buffers) size += std::min(each.size, rows::kMaxTransfer - size);
  return size;
}

// The bytes from `from` to `to`, or as many of them as fit in a piece.
Iovecs slice(const Iovecs& buffers, std::uint64_t from, std::uint64_t to) {
  Iovecs part;
  for (const KernelIovec& each : buffers) {
    const std::uint64_t skipped = std::min(from, each.size);
    const std::uint64_t end = std::min(to, each.size);
    if (skipped < end && part.size() < kIovecsInPiece) {
      part.push_back({each.start + skipped, end - skipped});
    }
    from -= skipped;
    to -= end;
  }
  return part;
}

GuestAddress place_iovecs(const StoppedGuest& guest, const Iovecs& iovecs, std::size_t offset) {
  return guest.place_for_call(
      {reinterpret_cast<const std::uint8_t*>(iovecs.data()), iovecs.size() * sizeof(KernelIovec)},
      offset);
}

// Such a call takes nothing away, so each piece starts at the first byte again.
bool peeks(const InCall& call) {
  return call.row->partial.kind == Kind::kBytes && !data_of(call).is_payload &&
         (transfer_flags(call) & MSG_PEEK) != 0;
}

// A receive ends with the bytes that descriptors were sent with.
bool has_received_descriptors(const StoppedGuest& guest, const KernelMsghdr& header) {
  if ((header.flags & MSG_CTRUNC) != 0) return true;
  for (std::uint64_t at = 0; at < header.control_size;) {
    cmsghdr control{};
    guest.space.memory.read_some(header.control + at, mutable_bytes_of(control));
    if (control.cmsg_len < sizeof control || control.cmsg_len > header.control_size) break;
    if (control.cmsg_level == SOL_SOCKET && control.cmsg_type == SCM_RIGHTS) return true;
    at += CMSG_ALIGN(control.cmsg_len);
  }
  return false;
}

std::optional<Call> next_bytes(StoppedGuest& guest, InCall& call, Pieces& pieces) {
  const Iovecs part = slice(buffers_of(guest, call), peeks(call) ? 0 : pieces.done, pieces.wanted);
  pieces.asked = size_of(part);
  if (pieces.asked <= (peeks(call) ? pieces.done : 0)) return std::nullopt;
  KernelMsghdr header{};
  header.iovec_count = part.size();
  header.iovecs = place_iovecs(guest, part, sizeof header);

  const rows::Operand& data = data_of(call);
  Call piece = call.planned();
  if (pieces.to_socket) {
    // The address and the control data went with the first part, after which a send raises no
    // SIGPIPE.
    std::uint32_t flags = (transfer_flags(call) & ~MSG_FASTOPEN) | MSG_NOSIGNAL;
    if (piece.number == SYS_pwritev2 && (piece.args[5] & RWF_NOWAIT) != 0) flags |= MSG_DONTWAIT;
    return Call{SYS_sendmsg,
                {piece.args[0], guest.place_for_call(bytes_of(header)).value(), flags}};
  }
  if (data.shape == Shape::kMessage) {
    const KernelMsghdr received = read_header(guest, data_address(call));
    if (has_received_descriptors(guest, received)) return std::nullopt;
    header.control = received.control;
    header.control_size = call.record.capacities.control_size;
    piece.args[data.argument] = guest.place_for_call(bytes_of(header)).value();
    return piece;
  }
  const bool is_vector = data.shape == Shape::kIovecs;
  piece.args[data.argument] = (is_vector ? header.iovecs : part[0].start).value();
  piece.args[data.extent.argument] = is_vector ? part.size() : part[0].size;
  if (piece.number == SYS_recvfrom) piece.args[4] = 0;  // The first part has stored the address.
  return piece;
}

// The kernel advances the offsets.
Call next_splice(const InCall& call, const Pieces& pieces) {
  const rows::PartialResult& partial = call.row->partial;
  Call piece = call.planned();
  piece.args[partial.count_argument] = pieces.asked;
  // Once it has moved something, a splice does not wait for its pipe to fill again.
  if (partial.flags_argument != rows::kNoArgument) {
    piece.args[partial.flags_argument] |= SPLICE_F_NONBLOCK;
  }
  return piece;
}

std::optional<Call> next_messages(const StoppedGuest& guest, const InCall& call,
                                  const Pieces& pieces) {
  const rows::Operand& data = data_of(call);
  const GuestAddress next = data_address(call) + pieces.done * sizeof(KernelMmsghdr);
  if (data.is_payload) {
    // On a stream the last message may have gone in part, and the next must not follow that.
    const auto last = guest.space.memory.read<KernelMmsghdr>(next - sizeof(KernelMmsghdr));
    if (!last ||
        last->size < size_of(read_iovecs(guest, last->header.iovecs, last->header.iovec_count))) {
      return std::nullopt;
    }
  }
  Call piece = call.planned();
  piece.args[data.argument] = next.value();
  piece.args[data.extent.argument] = pieces.asked;
  return piece;
}

// Tells the guest's message header what the piece's has learnt.
Result<> pass_on_control(StoppedGuest& guest, const InCall& call) {
  const KernelMsghdr piece = read_header(guest, guest.call_memory());
  KernelMsghdr own = read_header(guest, data_address(call));
  own.control_size = std::max(own.control_size, piece.control_size);
  own.flags |= piece.flags;
  const ByteView changed = bytes_of(own).subspan(offsetof(KernelMsghdr, control_size),
                                                 sizeof own.control_size + sizeof own.flags);
  return guest.space.memory.write(data_address(call) + offsetof(KernelMsghdr, control_size),
                                  changed);
}

}  // namespace

std::uint64_t requested_count(const StoppedGuest& guest, const InCall& call) {
  const rows::PartialResult& partial = call.row->partial;
  if (partial.kind == Kind::kSpliced) {
    return rows::at_most(call.planned().args[partial.count_argument], rows::kMaxTransfer);
  }
  if (partial.kind == Kind::kMessages) {
    return std::min(rows::items_in_argument(data_of(call).extent, call.planned()),
                    rows::kMaxIovecs);
  }
  return size_of(buffers_of(guest, call));
}

bool is_partial(const StoppedGuest& guest, const InCall& call, std::int64_t result) {
  return call.row->partial.kind != Kind::kNone && result > 0 &&
         std::cmp_less(result, requested_count(guest, call));
}

std::optional<Call> first_part(const StoppedGuest& guest, const InCall& call, std::uint64_t count) {
  const rows::PartialResult& partial = call.row->partial;
  const rows::Operand& data = data_of(call);
  Call part = call.planned();
  if (partial.kind == Kind::kSpliced || data.shape == Shape::kBuffer) {
    part.args[partial.kind == Kind::kSpliced ? partial.count_argument : data.extent.argument] =
        count;
    return part;
  }
  const Iovecs buffers = slice(buffers_of(guest, call), 0, count);
  if (buffers.size() > kIovecsInFirstPart) return std::nullopt;
  const GuestAddress placed = place_iovecs(guest, buffers, kFirstPartOffset + sizeof(KernelMsghdr));
  if (data.shape == Shape::kIovecs) {
    part.args[data.argument] = placed.value();
    part.args[data.extent.argument] = buffers.size();
    return part;
  }
  KernelMsghdr header = read_header(guest, data_address(call));
  header.iovecs = placed;
  header.iovec_count = buffers.size();
  part.args[data.argument] = guest.place_for_call(bytes_of(header), kFirstPartOffset).value();
  return part;
}

Result<> plan_pieces(StoppedGuest& guest, InCall& call) {
  Pieces pieces{.done = static_cast<std::uint64_t>(call.interruption.value_or(0))};
  pieces.wanted = DREC_TRY(awaited_count(guest, call, requested_count(guest, call)));
  pieces.to_socket = data_of(call).is_payload && file_type(guest, call) == S_IFSOCK;
  call.continuation.pieces = pieces;
  return {};
}

std::optional<Call> next_piece(StoppedGuest& guest, InCall& call) {
  Pieces& pieces = *call.continuation.pieces;
  if (pieces.done >= pieces.wanted) return std::nullopt;
  pieces.asked = pieces.wanted - pieces.done;
  if (call.row->partial.kind == Kind::kSpliced) return next_splice(call, pieces);
  if (call.row->partial.kind == Kind::kMessages) return next_messages(guest, call, pieces);
  return next_bytes(guest, call, pieces);
}

Result<> count_piece(StoppedGuest& guest, InCall& call, std::uint64_t count) {
  Pieces& pieces = *call.continuation.pieces;
  pieces.done = peeks(call) ? std::max(pieces.done, count) : pieces.done + count;
  return call.issued.number == SYS_recvmsg ? pass_on_control(guest, call) : Result<>{};
}

}  // namespace drec
