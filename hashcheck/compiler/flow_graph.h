// The basic blocks of one function, and its loops.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "hashcheck/compiler/assembly.h"

namespace drec::compiler {

struct Block {
  std::span<const Statement> statements{};  // Calls do not end a block.
  const Statement* next = nullptr;          // The label or the end that follows them.
  std::optional<std::size_t> taken{};
  std::optional<std::size_t> fallen_into{};
  std::vector<std::size_t> predecessors{};

  bool is_entry = false;  // Of the function, or a landing pad: control comes from other code.
  bool is_computed_target = false;
  bool has_call = false;
  // An edge from it closes a loop.
  bool loops_by_jump = false, loops_by_falling = false;
  // It heads a loop with no call, whose rounds can differ from each other.
  bool heads_varying_loop = false;

  bool is_join() const { return predecessors.size() != 1 || is_entry || is_computed_target; }
};

// The first block is the function's entry. The last is empty, and stands between all computed jumps
// and all of their targets.
std::vector<Block> find_blocks(const Function& function, const Assembly& assembly);

}  // namespace drec::compiler
