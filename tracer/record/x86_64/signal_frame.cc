#include "tracer/record/x86_64/signal_frame.h"

#include <ucontext.h>

#include <algorithm>
#include <csignal>

#include "base/x86_64/register_numbers.h"

namespace drec {
namespace {

constexpr std::uint64_t kContextSize = offsetof(ucontext_t, uc_sigmask) + 8;  // The kernel's.
constexpr std::uint64_t kLargestFrame = 4 * kPageSize;

Range vector_state(const RemoteMemory& memory, GuestAddress context) {
  constexpr std::uint64_t kLegacySize = 512;
  constexpr std::uint64_t kSoftwareBytesOffset = 464;
  const auto pointer =
      memory.read<GuestAddress>(context + offsetof(ucontext_t, uc_mcontext.fpregs));
  if (!pointer || pointer->is_null()) return {};
  const auto software = memory.read<_fpx_sw_bytes>(*pointer + kSoftwareBytesOffset);
  if (!software || software->magic1 != FP_XSTATE_MAGIC1) return {*pointer, kLegacySize};
  return {*pointer, std::clamp<std::uint64_t>(software->extended_size, kLegacySize, kLargestFrame)};
}

}  // namespace

Range frame_at_handler_entry(const RemoteMemory& memory, const Registers& registers) {
  // From the top down: the vector registers, the siginfo, the context, the return address.
  const GuestAddress context = registers.sp() + sizeof(std::uint64_t);
  return Range::between(registers.sp(), vector_state(memory, context).end());
}

Result<> hide_step_in_frame(const RemoteMemory& memory, const Registers& registers,
                            const Registers& interrupted) {
  const GuestAddress saved_at =
      registers.sp() + sizeof(std::uint64_t) + offsetof(ucontext_t, uc_mcontext.gregs[REG_EFL]);
  const std::uint64_t saved = memory.read<std::uint64_t>(saved_at).value_or(0);
  if ((saved & ~interrupted.rflags & kTrapFlag) == 0) return {};
  return memory.write(saved_at, bytes_of(saved & ~kTrapFlag));
}

std::vector<Range> frame_at_handler_return(const RemoteMemory& memory, const Registers& registers) {
  return {{registers.sp(), kContextSize}, vector_state(memory, registers.sp())};
}

std::vector<Range> pages_of_unfinished_frame(GuestAddress stack_pointer) {
  constexpr std::uint64_t kRedZone = 128;
  const Range frame{stack_pointer - kRedZone - kLargestFrame, kLargestFrame};
  std::vector<Range> pages;
  for (GuestAddress page = frame.start.page_start(); page < frame.end(); page = page + kPageSize) {
    pages.push_back(frame.intersection({page, kPageSize}));
  }
  return pages;
}

}  // namespace drec
