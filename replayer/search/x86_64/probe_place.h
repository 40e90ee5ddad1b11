// Where a probe's code goes, and the jump that leads there.
#pragma once

#include <optional>
#include <span>

#include "base/process_maps.h"
#include "base/x86_64/registers.h"

namespace drec {

struct ProbePlace {
  Range pages;  // They are free.
  GuestAddress origin;
  // Whether a jump from the anchor may cover the instructions after it too. Each byte of its
  // distance is then an invalid opcode, so whatever jumps to one of them raises SIGILL there.
  bool is_self_guarding = false;
};

// `wanted` are the position's registers.
std::optional<ProbePlace> find_probe_place(std::span<const MapsEntry> maps,
                                           const Registers& wanted);

}  // namespace drec
