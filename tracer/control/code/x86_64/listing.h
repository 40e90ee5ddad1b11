// Decodes code in a straight line, and notices where it is not code.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tracer/control/code/code_map.h"
#include "tracer/control/code/file_reader.h"
#include "tracer/control/code/x86_64/instruction.h"

namespace drec {

// Consecutive plausible instructions, whose branches to each other land on boundaries.
struct Listing {
  Stretch stretch;  // That it is all or part of.
  std::vector<CodeInstruction> instructions;

  CodeRange offsets() const { return {instructions.front().offset, instructions.back().end()}; }
  // The instruction that holds this byte, or null.
  const CodeInstruction* find(std::uint64_t offset) const;
  // From the last break in the flow of control, up to and including `last`.
  std::span<const CodeInstruction> run_up_to(const CodeInstruction& last) const;
  bool branches_into(CodeRange range) const;
  // Also by the address of an operand.
  bool refers_into(CodeRange range) const;
};

// Nothing unless the whole stretch decodes.
std::optional<Listing> list_whole(FileReader& file, const Stretch& stretch);

// The instructions around the byte at `offset`: up to `reach` bytes either way, less where data
// lies that close. Nothing unless their boundaries are beyond doubt.
std::optional<Listing> list_around(FileReader& file, const Stretch& stretch, std::uint64_t offset,
                                   std::uint64_t reach);

}  // namespace drec
