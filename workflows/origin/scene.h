// A crashed process, to be walked through backwards.
#pragma once

#include <stop_token>

#include "replayer/timeline/timeline.h"
#include "replayer/timeline/x86_64/guest_instruction.h"
#include "workflows/origin/symbols.h"

namespace drec::origin {

struct Visit {
  std::filesystem::path log;
  int pid = 0;
  std::optional<std::uint64_t> event{};  // It starts just before this one, or else at the start.
  bool may_handle_sigsegv = false;
  std::stop_token stop{};
};

// All that it tells is of the thread that ran last, at the present moment.
class Scene final : private MemoryReader {
 public:
  // Calls `study` on a thread of its own.
  static Result<> visit(const Visit& visit, Symbols& symbols,
                        const std::function<Result<>(Scene&)>& study);

  const Registers& registers() const { return registers_; }
  GuestInstruction instruction() const { return decode(registers_.ip()); }
  GuestInstruction decode(GuestAddress address) const;
  // Of at most 8 bytes.
  std::optional<std::uint64_t> read(Range bytes) const;
  CallStack stack(std::size_t most_calls = kMaxStackFrames) const;
  // Empty if it is not known.
  Range function() const;
  // As of the latest moment that it has leapt to. `protection` is a PROT_ flag.
  bool allows(GuestAddress address, int protection) const;

  // Each gives false if the history has no such moment.
  Result<bool> step(Direction direction);
  // To where it is about to happen. Any thread may be the writer.
  Result<bool> go_back_to_write(Range bytes);
  Result<bool> go_to_any(Direction direction, std::span<const GuestAddress> instructions,
                         const BreakCondition& condition);

 private:
  Scene(Timeline& timeline, Symbols& symbols) : timeline_(timeline), symbols_(symbols) {}

  std::size_t read_some(GuestAddress address, MutableByteView out) const override;
  Result<> read_mappings();
  template <typename Wanted>
  Result<bool> arrive(const Result<Halt>& halt);

  Timeline& timeline_;
  Symbols& symbols_;
  Registers registers_{};
  std::vector<TimelineMapping> mappings_;
  std::vector<LoadedFile> files_;
};

}  // namespace drec::origin
