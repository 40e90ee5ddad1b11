// The floating-point and vector registers of an x86-64 task.
#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace drec {

// Kept by component, because the layout of an XSAVE image differs between CPUs.
struct ExtendedRegisters {
  struct Component {
    std::uint32_t index =
        0;  // Its bit in XCR0: 0 is x87, 1 the XMM registers, 2 their upper halves.
    Bytes bytes;

    bool operator==(const Component&) const = default;
  };

  std::uint32_t mxcsr = 0x1f80;
  std::vector<Component> components;  // Those in their initial state are left out.

  bool operator==(const ExtendedRegisters&) const = default;
};

}  // namespace drec
