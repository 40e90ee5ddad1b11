// Operands that point to further memory: iovecs, messages and argv. Compiles freestanding.
#pragma once

#include <linux/errno.h>

#include <cstddef>
#include <cstdint>

#include "base/address.h"
#include "syscalls/buffers.h"
#include "syscalls/guest_memory.h"

namespace drec::rows {

struct KernelIovec {
  GuestAddress start;
  std::uint64_t size;
};

struct KernelMsghdr {
  GuestAddress name;
  std::uint32_t name_size;
  GuestAddress iovecs;
  std::uint64_t iovec_count;
  GuestAddress control;
  std::uint64_t control_size;
  std::uint32_t flags;
};

struct KernelMmsghdr {
  KernelMsghdr header;
  std::uint32_t size;
};

// UIO_MAXIOV. The kernel rejects more iovecs, and ignores further messages.
inline constexpr std::uint64_t kMaxIovecs = 1024;
inline constexpr std::uint32_t kMaxSocketAddress = 128;
inline constexpr std::uint64_t kMaxControl = 128 << 10;     // The default of net.core.optmem_max.
inline constexpr std::uint64_t kMaxExecText = 128 << 10;    // MAX_ARG_STRLEN
inline constexpr std::uint64_t kMaxExecTextList = 6 << 20;  // With the pointers.

constexpr Range iovec_array(GuestAddress start, std::uint64_t count) {
  return {start, count <= kMaxIovecs ? count * sizeof(KernelIovec) : 0};
}

// The first `size` bytes of the buffers.
template <GuestMemory Memory, typename Sink>
void yield_iovec_bytes(Range array, std::uint64_t size, Memory& memory, Sink& sink) {
  if (array.start.is_null()) return;
  for (std::uint64_t at = 0; at < array.size && size > 0; at += sizeof(KernelIovec)) {
    KernelIovec iovec;
    if (!memory.read(array.start + at, &iovec, sizeof iovec)) return;
    const std::uint64_t part = at_most(iovec.size, size);
    yield(sink, {iovec.start, part});
    size -= part;
  }
}

// What a call has moved through one iovec array, or may have before it met a bad address.
constexpr std::uint64_t bytes_moved(std::int64_t result) {
  return result == -EFAULT ? kMaxTransfer : result;
}

constexpr std::uint64_t name_size_of(const KernelMsghdr& header) {
  return at_most(narrow(header.name_size, Width::kInt), kMaxSocketAddress);
}

// Calls `visit(address, message)` for each message up to the first unreadable one.
template <GuestMemory Memory, typename Visit>
void for_each_message(GuestAddress start, std::uint64_t count, Memory& memory, Visit visit) {
  for (std::uint64_t i = 0; i < at_most(count, kMaxIovecs); ++i) {
    const GuestAddress address = start + i * sizeof(KernelMmsghdr);
    KernelMmsghdr message;
    if (!memory.read(address, &message, sizeof message)) return;
    visit(address, message);
  }
}

template <GuestMemory Memory, typename Sink>
void yield_message_payload(const KernelMsghdr& header, std::uint64_t size, Memory& memory,
                           Sink& sink) {
  yield_iovec_bytes(iovec_array(header.iovecs, header.iovec_count), size, memory, sink);
}

template <typename Sink>
void yield_message_inputs(const KernelMsghdr& header, bool is_sent, Capacities& capacities,
                          Sink& sink) {
  yield(sink, iovec_array(header.iovecs, header.iovec_count), InputKind::kData);
  if (is_sent) {
    yield(sink, {header.name, name_size_of(header)}, InputKind::kData);
    if (header.control_size <= kMaxControl) {
      yield(sink, {header.control, header.control_size}, InputKind::kData);
    }
    return;
  }
  capacities.control_size = static_cast<std::uint32_t>(at_most(header.control_size, kMaxTransfer));
  if (!header.name.is_null() && name_size_of(header) > capacities.name_size) {
    // One bound for all messages keeps Capacities small. Where they differ, a truncated name is
    // logged with some bytes after it, which a replay rewrites with the values that they have.
    capacities.name_size = static_cast<std::uint8_t>(name_size_of(header));
  }
}

// `header` is as the call left it, and `result` is that of this message.
template <GuestMemory Memory, typename Sink>
void yield_received_message(GuestAddress address, const KernelMsghdr& header, std::int64_t result,
                            const Capacities& capacities, Memory& memory, Sink& sink) {
  yield_message_payload(header, bytes_moved(result), memory, sink);
  if (!header.name.is_null()) {
    const std::uint64_t size = result == -EFAULT ? kMaxSocketAddress : name_size_of(header);
    yield(sink, {header.name, at_most(size, capacities.name_size)});
    yield(sink, {address + offsetof(KernelMsghdr, name_size), sizeof header.name_size});
  }
  yield(sink, {header.control, at_most(header.control_size, kMaxTransfer)});
  yield(sink, {address + offsetof(KernelMsghdr, control_size),
               sizeof header.control_size + sizeof header.flags});
}

// Each string, and then the pointers to them.
template <GuestMemory Memory, typename Sink>
void yield_text_list(GuestAddress start, Memory& memory, Sink& sink) {
  std::uint64_t pointers_size = 0;
  for (std::uint64_t texts_size = 0; pointers_size + texts_size < kMaxExecTextList;) {
    GuestAddress text;
    if (!memory.read(start + pointers_size, &text, sizeof text)) break;
    pointers_size += sizeof text;
    const std::uint64_t size = text.is_null() ? 0 : memory.text_size(text, kMaxExecText);
    if (size == 0) break;
    sink(Range{text, size}, InputKind::kData);
    texts_size += size;
  }
  yield(sink, {start, pointers_size}, InputKind::kData);
}

}  // namespace drec::rows
