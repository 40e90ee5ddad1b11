// What a single step overwrites, so that it can be undone in place. A debugger
// asks for dozens of steps backwards to go back one line.
#pragma once

#include <optional>
#include <vector>

#include "replayer/host_process.h"
#include "replayer/timeline/x86_64/guest_instruction.h"
#include "replayer/x86_64/xsave_image.h"

namespace drec {

struct Footprint {
  // Before the step. Nothing if it cannot be undone.
  static Result<std::optional<Footprint>> of(const GuestInstruction& instruction,
                                             HostProcess& host);
  Result<> undo(HostProcess& host) const;

  Registers general{};
  std::optional<XsaveImage> extended{};
  std::vector<Access> accesses{};
  std::vector<std::pair<GuestAddress, Bytes>> overwritten{};
};

}  // namespace drec
