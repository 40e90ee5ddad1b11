// Takes a replayed task through instrumented code block by block, and through all else at full
// speed. That spoils the host: restore a checkpoint afterwards.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "replayer/blocks/instrumented_code.h"
#include "replayer/replayed_space.h"

namespace drec {

// An instant, with enough of the task to unwind its stack later.
class Snapshot {
 public:
  static Result<Snapshot> take(ReplayedSpace& space, std::shared_ptr<const LoadedFiles> files);

  std::vector<StackFrame> stack() const { return stack_at(registers_.ip()); }
  // As if the task stood at another instruction of the same frame.
  std::vector<StackFrame> stack_at(GuestAddress address) const;

 private:
  Registers registers_{};
  Bytes stack_;
  std::shared_ptr<const LoadedFiles> files_;
};

struct WalkedBlock {
  std::uint64_t name = 0;   // Comparable between runs.
  std::uint64_t event = 0;  // The stream's next.
  Snapshot start;
  GuestAddress last_instruction{};
  bool ends_in_jump = false;
  bool follows_gap = false;  // Blocks before it may be missing.
};

class BlockWalk {
 public:
  // Goes on with the walk up to the next site, an event, or `end`. Returns whether it is at a site.
  Result<bool> walk(ReplayedSpace& space, const InstrumentedCode& code, std::uint64_t event,
                    std::optional<GuestAddress> end);
  void note_gap() { has_gap_ = true; }

  std::vector<WalkedBlock> blocks;

 private:
  GuestAddress paused_at_;  // In the middle of the last block.
  bool has_gap_ = false;
};

}  // namespace drec
