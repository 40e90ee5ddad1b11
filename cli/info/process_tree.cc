#include "cli/info/process_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "cli/printing/text.h"

namespace drec::cli {
namespace {

constexpr std::size_t kDeepestIndent = 12;
constexpr std::size_t kLongestCommand = 200;
constexpr std::size_t kMostAlike = 10;

struct Row {
  std::size_t process = 0;
  std::size_t depth = 0;
  bool has_children = false;
};

// No recursion: a chain of forks may be deeper than the stack.
std::vector<Row> in_tree_order(std::span<const ProcessInfo> processes) {
  std::vector<std::vector<std::size_t>> children(processes.size());  // The last one first.
  std::vector<Row> pending;
  for (std::size_t index = processes.size(); index-- > 0;) {
    if (const std::optional<std::size_t> parent = processes[index].parent) {
      children[*parent].push_back(index);
    } else {
      pending.push_back({index});
    }
  }
  std::vector<Row> rows;
  while (!pending.empty()) {
    const Row row = pending.back();
    pending.pop_back();
    rows.push_back({row.process, row.depth, !children[row.process].empty()});
    for (const std::size_t child : children[row.process]) pending.push_back({child, row.depth + 1});
  }
  return rows;
}

bool are_alike(const ProcessInfo& one, const ProcessInfo& other) {
  return one.parent == other.parent && one.command == other.command && one.ending == other.ending &&
         one.threads == other.threads;
}

std::string describe_status(const std::optional<Ending>& ending) {
  if (!ending) return "?";
  if (ending->kind == Ending::Kind::kKilled) return describe_signal(ending->code);
  return std::to_string(ending->exit_status());
}

std::string describe_briefly(const std::vector<std::string>& command) {
  std::string text = describe_command(command);
  if (text.size() <= kLongestCommand) return text;
  std::size_t end = kLongestCommand;
  while ((text[end] & 0xc0) == 0x80) --end;  // Not within a character.
  return text.substr(0, end) + "...";
}

std::string line(std::string_view pid, std::string_view status, std::string_view threads,
                 std::size_t depth, std::string_view command) {
  return fmt::format("{:>7}  {:<9} {:>7}  {:{}}{}\n", pid, status, threads, "",
                     2 * std::min(depth, kDeepestIndent), command);
}

std::string line_of(const Row& row, std::span<const ProcessInfo> processes) {
  const ProcessInfo& process = processes[row.process];
  std::string command = describe_briefly(process.command);
  if (row.depth > kDeepestIndent && process.parent) {
    command.insert(0, fmt::format("(child of {}) ", processes[*process.parent].pid));
  }
  return line(std::to_string(process.pid), describe_status(process.ending),
              std::to_string(process.threads), row.depth, command);
}

}  // namespace

std::string describe_process_tree(std::span<const ProcessInfo> processes) {
  const std::vector<Row> rows = in_tree_order(processes);
  std::string text = line("pid", "status", "threads", 0, "command");
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end = std::find_if(first + 1, rows.end(), [&](const Row& row) {
      return row.has_children || !are_alike(processes[first->process], processes[row.process]);
    });
    const std::span<const Row> alike{&*first, static_cast<std::size_t>(end - first)};
    const std::size_t shown = alike.size() > kMostAlike ? 1 : alike.size();
    for (const Row& row : alike.first(shown)) text += line_of(row, processes);
    if (shown < alike.size()) {
      text += line("", "", "", first->depth,
                   fmt::format("(and {} more like it)", alike.size() - shown));
    }
    first = end;
  }
  return text;
}

}  // namespace drec::cli
