// A replay prints stdout and stderr in the order in which the kernel took them. So only one task at
// a time may write to each, and its record waits for those of earlier writers.
//
// The last writer's runtime may go on by itself. That right is taken back when another needs it.
#pragma once

#include <array>
#include <optional>

#include "logformat/items.h"
#include "logformat/packed_record.h"

namespace drec {

class AddressSpace;

class OutputOrder {
 public:
  explicit OutputOrder(bool channels_are_one_file) : one_file_(channels_are_one_file) {}

  // False if another task is in the middle of such a write.
  bool begin(PieceKind channel);
  // The supervisor takes over from the space's runtime, which had begun a write.
  void take_over(AddressSpace& space, PieceKind channel);
  // Whether a write by this space follows another stream's. Its computing need not wait for that.
  bool follows_others(const AddressSpace& space) const;
  void wait_for_others(AddressSpace& space) const;
  // After the write's record, and any output that follows it.
  void end(AddressSpace& space, PieceKind channel);

  // The space's runtime has left off, perhaps in the middle of a write.
  static void abandon_write(AddressSpace& space);
  void forget(AddressSpace& space);

 private:
  struct Channel {
    bool is_busy = false;  // With a write of the supervisor's.
    std::optional<item::After> last;
  };

  Channel& state_of(PieceKind channel) { return channels_[channel == PieceKind::kStdout ? 0 : 1]; }
  // Returns the bits of the write that the owner is still in.
  std::uint32_t revoke();

  bool one_file_;
  std::array<Channel, 2> channels_;
  AddressSpace* owner_ = nullptr;  // Its runtime may have written since `last`.
  bool is_revoked_ = false;
  std::uint32_t unfinished_ = 0;  // What revoke() last returned.
};

}  // namespace drec
