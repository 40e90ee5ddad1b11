#include "replayer/inspect/x86_64/signal_frame.h"

#include <ucontext.h>

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace drec {

bool is_signal_restorer(GuestAddress address, const MemoryReader& memory) {
  using namespace std::string_view_literals;
  std::array<char, 9> bytes{};
  const std::string_view code{bytes.data(), memory.read_some(address, mutable_bytes_of(bytes))};
  return code.starts_with("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv) ||  // mov $15,%rax; syscall
         code.starts_with("\xb8\x0f\0\0\0\x0f\x05"sv);            // mov $15,%eax; syscall
}

std::optional<Frame> interrupted_frame(const Frame& restorer, const MemoryReader& memory) {
  constexpr std::array kInDwarfOrder{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                     REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  const auto saved =
      read_value<mcontext_t>(memory, restorer.sp() + offsetof(ucontext_t, uc_mcontext));
  if (!saved) return std::nullopt;
  Frame frame{.interrupted = true};
  std::ranges::transform(kInDwarfOrder, frame.registers.begin(),
                         [&](int index) { return saved->gregs[index]; });
  return frame;
}

}  // namespace drec
