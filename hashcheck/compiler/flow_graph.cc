#include "hashcheck/compiler/flow_graph.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace drec::compiler {
namespace {

using Kind = Statement::Kind;
using Blocks = std::vector<Block>;

struct Edge {
  std::size_t from, to;
};

bool ends_block(Kind kind) { return kind >= Kind::kOpaque; }

bool falls_through(const Block& block) {
  return block.statements.empty() || block.statements.back().kind < Kind::kJump;
}

Blocks split(const Function& function, const Assembly& assembly) {
  Blocks blocks{Block{.is_entry = true}};
  const Statement* start = function.statements.data();
  const auto close_at = [&](const Statement* end) {
    blocks.back().statements = {std::exchange(start, end), end};
    blocks.back().next = end;
    blocks.emplace_back();
  };
  for (const Statement& statement : function.statements) {
    if (statement.kind == Kind::kLabel) {
      close_at(&statement);
      blocks.back().is_entry = assembly.landing_pads.contains(statement.label);
      blocks.back().is_computed_target = assembly.address_taken.contains(statement.label);
    }
    if (statement.kind == Kind::kCall) blocks.back().has_call = true;
    if (ends_block(statement.kind)) close_at(&statement + 1);
  }
  return blocks;
}

void link(Blocks& blocks) {
  std::unordered_map<std::string_view, std::size_t> by_label;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const std::span<const Statement> statements = blocks[index].statements;
    if (!statements.empty() && statements.front().kind == Kind::kLabel) {
      by_label[statements.front().label] = index;
    }
  }
  const std::size_t hub = blocks.size() - 1;
  for (std::size_t index = 0; index < hub; ++index) {
    Block& block = blocks[index];
    // Between a jump and a label lies an empty block that nothing reaches.
    const bool is_void = block.statements.empty() && !block.is_entry && block.predecessors.empty();
    if (falls_through(block) && !is_void) block.fallen_into = index + 1;
    const Kind last = block.statements.empty() ? Kind::kPlain : block.statements.back().kind;
    if (last == Kind::kBranch || last == Kind::kJump) {
      block.taken = by_label.at(block.statements.back().label);
    }
    if (last == Kind::kComputedJump || last == Kind::kOpaque) block.taken = hub;
    for (const std::optional<std::size_t> next : {block.taken, block.fallen_into}) {
      if (next) blocks[*next].predecessors.push_back(index);
    }
    if (block.is_computed_target) block.predecessors.push_back(hub);
  }
}

// Every cycle holds one of these. Edges from blocks with calls count only if `through_calls`.
std::vector<Edge> find_back_edges(const Blocks& blocks, bool through_calls) {
  std::vector<std::vector<std::size_t>> unexplored(blocks.size());
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    for (const std::size_t from : blocks[index].predecessors) {
      if (through_calls || !blocks[from].has_call) unexplored[from].push_back(index);
    }
  }
  enum class Mark { kNew, kOnPath, kDone };
  std::vector<Mark> marks(blocks.size());
  std::vector<Edge> back_edges;
  for (std::size_t root = 0; root < blocks.size(); ++root) {
    for (std::vector<std::size_t> path{root}; !path.empty();) {
      const std::size_t from = path.back();
      if (unexplored[from].empty()) {
        marks[from] = Mark::kDone;
        path.pop_back();
        continue;
      }
      marks[from] = Mark::kOnPath;
      const std::size_t to = unexplored[from].back();
      unexplored[from].pop_back();
      if (marks[to] == Mark::kOnPath) back_edges.push_back({from, to});
      if (marks[to] == Mark::kNew) path.push_back(to);
    }
  }
  return back_edges;
}

bool is_only_way_round(const Blocks& blocks, Edge back_edge) {
  std::size_t index = back_edge.from;
  while (index != back_edge.to && !blocks[index].is_join()) index = blocks[index].predecessors[0];
  return index == back_edge.to;
}

void mark_loops(Blocks& blocks) {
  std::vector<bool> heads_loop(blocks.size());
  for (const Edge edge : find_back_edges(blocks, false)) {
    Block& head = blocks[edge.to];
    head.heads_varying_loop |= heads_loop[edge.to] || !is_only_way_round(blocks, edge);
    heads_loop[edge.to] = true;
  }
  // The hub has no code, so the computed jumps stand in for it.
  if (blocks.back().heads_varying_loop) {
    for (const std::size_t from : blocks.back().predecessors) {
      blocks[from].heads_varying_loop = !blocks[from].has_call;
    }
  }
  for (const Edge edge : find_back_edges(blocks, true)) {
    Block& from = blocks[edge.from];
    (from.taken == edge.to ? from.loops_by_jump : from.loops_by_falling) = true;
  }
}

}  // namespace

std::vector<Block> find_blocks(const Function& function, const Assembly& assembly) {
  Blocks blocks = split(function, assembly);
  link(blocks);
  mark_loops(blocks);
  return blocks;
}

}  // namespace drec::compiler
