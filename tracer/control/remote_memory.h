// A guest's memory, seen from the supervisor.
#pragma once

#include <map>
#include <optional>

#include "base/descriptor.h"
#include "base/ids.h"
#include "base/memory_reader.h"

namespace drec {

// It reaches every mapped page, whatever its protection, and ends with the address space.
class RemoteMemory final : public MemoryReader {
 public:
  static Result<RemoteMemory> open(LiveTid task);

  std::size_t read_some(GuestAddress address, MutableByteView out) const override;
  // Short where the memory ends.
  Bytes read_some(Range range) const;

  template <typename T>
  std::optional<T> read(GuestAddress address) const {
    T value{};
    if (read_some(address, mutable_bytes_of(value)) != sizeof value) return std::nullopt;
    return value;
  }

  Result<> write(GuestAddress address, ByteView bytes) const;

  // As the kernel would for a call: false where the guest may not write.
  bool write_as_guest(GuestAddress address, ByteView bytes) const;

  // Reads show these bytes in place of what lies at their addresses.
  using Overlay = std::map<GuestAddress, std::uint8_t>;
  Overlay& overlay() { return overlay_; }

  // Any live task of the address space serves. Without one, access is slower.
  void use_task(LiveTid task) { task_ = task; }

  const Descriptor& file() const { return file_; }

 private:
  RemoteMemory(LiveTid task, Descriptor file) : task_(task), file_(std::move(file)) {}

  LiveTid task_;
  Descriptor file_;
  Overlay overlay_;
};

}  // namespace drec
