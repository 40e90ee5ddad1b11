#include "replayer/x86_64/xsave_image.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <array>

#include "base/error.h"

namespace drec {

Result<XsaveImage> XsaveImage::read(const StoppedTask& task) {
  std::array<std::uint8_t, 16384> bytes;
  iovec buffer{bytes.data(), bytes.size()};
  if (ptrace(PTRACE_GETREGSET, raw(task.tid()), long{NT_X86_XSTATE}, &buffer) != 0) {
    return system_failure("read the guest's vector registers");
  }
  return XsaveImage{{bytes.data(), buffer.iov_len}};
}

Result<> XsaveImage::write(const StoppedTask& task) const {
  iovec buffer{const_cast<std::uint8_t*>(bytes_->data()), bytes_->size()};
  if (ptrace(PTRACE_SETREGSET, raw(task.tid()), long{NT_X86_XSTATE}, &buffer) != 0) {
    return system_failure("set the guest's vector registers");
  }
  return {};
}

}  // namespace drec
