#include "tracer/record/domains/output_order.h"

#include <algorithm>

#include "tracer/record/address_space.h"

namespace drec {
namespace {

using output_access::kGranted;
using output_access::writing;

constexpr std::array kChannels{PieceKind::kStdout, PieceKind::kStderr};

}  // namespace

std::uint32_t OutputOrder::revoke() {
  if (owner_ == nullptr) return 0;
  const std::uint32_t writes =
      owner_->runtime.shared().output_access.fetch_and(~kGranted) & ~kGranted;
  const item::After mark = owner_->stream.mark();
  for (const PieceKind channel : kChannels) {
    if (!is_revoked_ || (unfinished_ & writing(channel)) != 0) state_of(channel).last = mark;
  }
  is_revoked_ = true;
  unfinished_ = writes;
  if (writes == 0) owner_ = nullptr;
  return writes;
}

bool OutputOrder::begin(PieceKind channel) {
  const std::uint32_t writes = revoke();
  for (const PieceKind other : kChannels) {
    const bool is_busy = state_of(other).is_busy || (writes & writing(other)) != 0;
    if (is_busy && (other == channel || one_file_)) return false;
  }
  state_of(channel).is_busy = true;
  return true;
}

void OutputOrder::take_over(AddressSpace& space, PieceKind channel) {
  abandon_write(space);
  revoke();
  state_of(channel).is_busy = true;
}

bool OutputOrder::follows_others(const AddressSpace& space) const {
  return std::ranges::any_of(channels_, [&](const Channel& channel) {
    return channel.last && channel.last->stream != space.stream.id();
  });
}

void OutputOrder::wait_for_others(AddressSpace& space) const {
  if (channels_[0].last) space.wait_for(*channels_[0].last);
  if (channels_[1].last && channels_[1].last != channels_[0].last)
    space.wait_for(*channels_[1].last);
}

void OutputOrder::end(AddressSpace& space, PieceKind channel) {
  revoke();
  state_of(channel) = {false, space.stream.mark()};
  if (owner_ != nullptr || channels_[0].is_busy || channels_[1].is_busy) return;
  wait_for_others(space);
  owner_ = &space;
  is_revoked_ = false;
  space.runtime.shared().output_access = kGranted;
}

void OutputOrder::abandon_write(AddressSpace& space) {
  space.runtime.shared().output_access &= kGranted;
}

void OutputOrder::forget(AddressSpace& space) {
  if (owner_ != &space) return;
  abandon_write(space);
  revoke();
}

}  // namespace drec
