#include "tracer/record/domains/diverted_writes.h"

#include <algorithm>
#include <cstring>

#include "syscalls/interpreter.h"
#include "tracer/record/remote_sink.h"

namespace drec {
namespace {

using Part = DivertedWrites::Part;
using rows::KernelIovec;
using rows::KernelMmsghdr;
using rows::KernelMsghdr;
using rows::Shape;

// Lays the stand-ins out from `base`, and points a call to them.
class Layout {
 public:
  Layout(const Call& original, const RemoteMemory& memory, GuestAddress base)
      : call(original), end(base), memory_(memory) {
    const Row& row = find_row(original);
    for (const rows::Operand& operand : std::span{row.operands}.first(row.operand_count)) {
      if (operand.written != rows::When::kNever && operand.pointer_offset == rows::kDirect) {
        divert(operand, original);
      }
    }
  }

  Call call;
  GuestAddress end;
  std::vector<Part> parts;

 private:
  void divert(const rows::Operand& operand, const Call& original) {
    const GuestAddress start{original.args[operand.argument]};
    if (start.is_null()) return;
    const std::uint64_t count = rows::items_in_argument(operand.extent, original);
    GuestAddress moved;
    if (operand.shape == Shape::kIovecs) {
      moved = divert_iovecs(start, count);
    } else if (operand.shape == Shape::kMessage) {
      moved = divert_message(start);
    } else if (operand.shape == Shape::kMessages) {
      moved = divert_messages(operand, start, count);
    } else {
      moved = divert_buffer(operand, start, original);
    }
    call.args[operand.argument] = moved.value();
  }

  GuestAddress divert_buffer(const rows::Operand& operand, GuestAddress start,
                             const Call& original) {
    const rows::Extent& extent = operand.extent;
    if (extent.filled != rows::Filled::kResult || extent.capacity != rows::Capacity::kArgument) {
      RemoteSink reader{{}, memory_};
      return add_copy(start, rows::input_size(extent, original, reader));
    }
    const std::uint64_t items =
        rows::at_most(rows::items_in_argument(extent, original), rows::kMaxTransfer);
    return add({start, {{}, rows::size_with(extent, items)}, {}});
  }

  GuestAddress divert_iovecs(GuestAddress start, std::uint64_t count) {
    const Range array = rows::iovec_array(start, count);
    Bytes bytes = memory_.read_some(array);
    if (bytes.empty() || bytes.size() != array.size) return start;  // The call will fail.
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(KernelIovec)) {
      KernelIovec iovec{};
      std::memcpy(&iovec, &bytes[at], sizeof iovec);
      const std::uint64_t size = rows::at_most(iovec.size, rows::kMaxTransfer);
      if (!iovec.start.is_null()) iovec.start = add({iovec.start, {{}, size}, {}});
      std::memcpy(&bytes[at], &iovec, sizeof iovec);
    }
    return add_bytes(start, bytes);
  }

  void divert_contents(KernelMsghdr& header) {
    header.name = add_copy(header.name, rows::name_size_of(header));
    header.control_size = std::min(header.control_size, rows::kMaxControl);
    header.control = add_copy(header.control, header.control_size);
    header.iovecs = divert_iovecs(header.iovecs, header.iovec_count);
  }

  GuestAddress divert_message(GuestAddress start) {
    std::optional<KernelMsghdr> header = memory_.read<KernelMsghdr>(start);
    if (!header) return start;
    divert_contents(*header);
    return add_bytes(start, bytes_of(*header));
  }

  GuestAddress divert_messages(const rows::Operand& operand, GuestAddress start,
                               std::uint64_t count) {
    Bytes array;
    for (std::uint64_t index = 0; index < std::min(count, rows::kMaxIovecs); ++index) {
      std::optional<KernelMmsghdr> message = memory_.read<KernelMmsghdr>(start + array.size());
      if (!message) break;
      if (!operand.is_payload) divert_contents(message->header);
      const ByteView bytes = bytes_of(*message);
      array.insert(array.end(), bytes.begin(), bytes.end());
    }
    if (array.empty()) return start;
    call.args[operand.extent.argument] = array.size() / sizeof(KernelMmsghdr);
    return add_bytes(start, array);
  }

  // What cannot be read stays, for the kernel to fail on.
  GuestAddress add_copy(GuestAddress start, std::uint64_t size) {
    Bytes bytes = memory_.read_some({start, std::min(size, kMostCopied)});
    if (bytes.empty()) return start;
    bytes.resize(std::min(size, kMostCopied));
    return add_bytes(start, bytes);
  }

  GuestAddress add_bytes(GuestAddress start, ByteView bytes) {
    return add({start, {{}, bytes.size()}, {bytes.begin(), bytes.end()}});
  }

  // O_DIRECT asks for alignment, and a short buffer cannot have the strictest.
  GuestAddress add(Part part) {
    const std::uint64_t alignment = part.spare.size >= 512 ? kPageSize : 16;
    part.spare.start = end + (part.original - end) % alignment;
    end = part.spare.end();
    return parts.emplace_back(std::move(part)).spare.start;
  }

  static constexpr std::uint64_t kMostCopied = rows::kMaxDescriptors * sizeof(std::uint64_t);

  const RemoteMemory& memory_;
};

bool bring_back_changes(Part& part, const RemoteMemory& memory) {
  const Bytes now = memory.read_some(part.spare);
  Bytes merged;
  for (std::size_t at = 0; at < now.size(); ++at) {
    if (now[at] == part.before[at]) continue;
    // Another task may have stored to the other bytes meanwhile.
    if (merged.empty()) merged = memory.read_some({part.original, now.size()});
    if (at >= merged.size()) return false;
    merged[at] = now[at];
  }
  if (merged.empty()) return true;
  const std::size_t unchanged_tail =
      std::mismatch(now.rbegin(), now.rend(), part.before.rbegin()).first - now.rbegin();
  std::ranges::copy(now, part.before.begin());
  return memory.write_as_guest(part.original, ByteView{merged}.first(now.size() - unchanged_tail));
}

}  // namespace

std::uint64_t DivertedWrites::size_for(const Call& call, const RemoteMemory& memory) {
  return Layout{call, memory, {}}.end.value();
}

std::optional<DivertedWrites> DivertedWrites::arrange(const Call& call, LiveTid task,
                                                      const RemoteMemory& memory,
                                                      SpareMemory& spare) {
  DivertedWrites diverted;
  diverted.memory_ = spare.take(std::max<std::uint64_t>(size_for(call, memory), 1));
  if (!diverted.memory_) return std::nullopt;

  Layout layout{call, memory, diverted.memory_->start};
  // An outsider may have changed the arguments.
  if (layout.end > diverted.memory_->end()) return std::nullopt;
  for (const Part& part : layout.parts) {
    if (!part.before.empty() && !memory.write(part.spare.start, part.before)) return std::nullopt;
  }
  diverted.call_ = layout.call;
  diverted.parts_ = std::move(layout.parts);
  RemoteSink reader{task, memory};
  for_each_input(find_row(call), layout.call, reader, diverted.capacities_,
                 [](Range, InputKind) {});
  return diverted;
}

std::int64_t DivertedWrites::bring_back(std::int64_t result, LiveTid task,
                                        const RemoteMemory& memory) {
  bool is_whole = true;
  if (result >= 0) {
    RemoteSink reader{task, memory};
    for_each_write(find_row(call_), call_, result, capacities_, reader, [&](Range written) {
      const auto part = std::ranges::partition_point(
          parts_, [&](const Part& one) { return one.spare.end() <= written.start; });
      if (part == parts_.end() || !part->spare.contains(written.start) || !part->before.empty())
        return;
      is_whole &= memory.write_as_guest(part->original + (written.start - part->spare.start),
                                        memory.read_some(written.intersection(part->spare)));
    });
  }
  for (Part& part : parts_) {
    if (!part.before.empty()) is_whole &= bring_back_changes(part, memory);
  }
  return is_whole ? result : -EFAULT;
}

}  // namespace drec
