// Values that the recorder exchanges with a call, behind the guest's back.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// Nothing for a null pointer, or a bad one.
template <typename T>
std::optional<T> load(const AddressSpace& space, std::uint64_t address) {
  return address == 0 ? std::nullopt : space.memory.read<T>(GuestAddress{address});
}

template <typename T>
std::optional<T> load(const StoppedGuest& guest, std::uint64_t address) {
  return load<T>(guest.space, address);
}

// Over what the kernel has stored there, and before the call's record takes that.
template <typename T>
void overwrite(const StoppedGuest& guest, std::uint64_t address, const T& value) {
  if (address != 0) guest.space.memory.write_as_guest(GuestAddress{address}, bytes_of(value));
}

// Makes the kernel find `value` behind one pointer of the call. Returns the call that is to run.
template <typename T>
Call& substitute(const StoppedGuest& guest, InCall& call, std::size_t argument, const T& value) {
  constexpr std::size_t kScratchOffset = 256;  // Clear of what a signal may place meanwhile.
  if (!call.plan.substitute) call.plan.substitute = call.record.head.call;
  call.plan.substitute->args[argument] =
      guest.place_for_call(bytes_of(value), kScratchOffset).value();
  return *call.plan.substitute;
}

}  // namespace drec
