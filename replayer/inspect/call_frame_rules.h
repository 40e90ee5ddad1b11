// Finding a frame's caller by DWARF call frame information.
//
// libdw finds and decodes the rules, and they are applied here. libdwfl could do that too, but it
// silently guesses by the frame pointer where there are none, and before elfutils 0.188 it does not
// hand back the registers that a better method needs.
#pragma once

#include <elfutils/libdw.h>

#include <optional>

#include "base/memory_reader.h"
#include "replayer/inspect/frame.h"

namespace drec {

// Nothing for the outermost frame, or if the stack cannot be read.
std::optional<Frame> caller_by_rules(const Frame& frame, Dwarf_Frame& rules,
                                     const MemoryReader& memory);

}  // namespace drec
