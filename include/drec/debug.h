// Debugging a log with gdb, forwards and backwards.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>
#include <variant>

#include "drec/result.h"

namespace drec {

struct DebugOptions {
  enum class Edge { kStart, kEnd };
  using Place = std::variant<Edge, std::uint64_t>;

  /// The one process that gdb sees. By default it is that of the event `at`, or else the first.
  std::optional<int> pid{};
  /// Where it stands at first: at an edge of its life, or just before the event of this number.
  Place at = Edge::kStart;
  /// As in ReplayOptions.
  bool may_handle_sigsegv = false;
  /// Receives lines for the user that the protocol cannot carry, such as why a write was refused.
  /// It runs on one of drec's threads, and must not throw.
  std::function<void(std::string_view line)> on_message{};
};

/// Speaks gdb's remote protocol on these descriptors, which may be the same and stay the caller's,
/// until `input` ends. The debugger can read all that the log holds. Nothing is left behind.
Result<> serve_gdb(const std::filesystem::path& log, int input, int output,
                   const DebugOptions& options = {});

}  // namespace drec
