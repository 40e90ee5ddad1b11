// ioctl. The size in a request's number is often absent or wrong, so rows never rely on it.
#pragma once

#include <asm/ioctls.h>

#include "syscalls/notation.h"

namespace drec::rows {

constexpr Key ioctl_key(std::uint32_t request) { return {SYS_ioctl, request}; }

constexpr Row ioctl_without_operand(std::uint32_t request, Blocks blocks = Blocks::kNever) {
  return {ioctl_key(request), "ix", blocks};
}

constexpr Row ioctl_with_int(std::uint32_t request, Blocks blocks = Blocks::kNever) {
  return {ioctl_key(request), "ixi", blocks};
}

template <typename T>
constexpr Row ioctl_reads(std::uint32_t request, Blocks blocks = Blocks::kNever) {
  return {ioctl_key(request), "ixp", blocks, {reads<T>(Arg{2})}};
}

template <typename T>
constexpr Row ioctl_writes(std::uint32_t request) {
  return {ioctl_key(request), "ixp", Blocks::kNever, {writes<T>(Arg{2})}};
}

template <typename T>
constexpr Row ioctl_updates(std::uint32_t request) {
  return {ioctl_key(request), "ixp", Blocks::kNever, {updates<T>(Arg{2})}};
}

inline constexpr Row kIoctlRows[] = {
    Row{SYS_ioctl, "ixp", Blocks::kMaybe, {}, Handling::kOpaque}.unless_listed(by_int(Arg{1})),

    ioctl_without_operand(FIOCLEX),
    ioctl_without_operand(FIONCLEX),
    ioctl_reads<int>(FIONBIO),
    ioctl_reads<int>(FIOASYNC),
    ioctl_writes<int>(FIONREAD),
    ioctl_writes<long>(FIOQSIZE),
};

}  // namespace drec::rows
