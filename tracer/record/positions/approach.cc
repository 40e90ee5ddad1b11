#include "tracer/record/positions/approach.h"

#include <algorithm>

#include "base/error.h"
#include "base/x86_64/register_numbers.h"
#include "tracer/control/x86_64/instructions.h"
#include "tracer/record/x86_64/spin_signs.h"

namespace drec {
namespace {

using Kind = LiveInstruction::Kind;

// An event within this time makes the position needless. Each further run is twice as long.
constexpr std::chrono::microseconds kFirstRun{100};
constexpr int kMostRuns = 10;
constexpr int kRunsForAGoodAnchor = 4;
// On a busy machine the task may not have got a core meanwhile.
constexpr std::chrono::microseconds kLeastProcessorTime{25};

constexpr std::size_t kMostSteps = 64;

}  // namespace

Approach Approach::looking_for_spin(Clock::time_point start) {
  Approach approach{start};
  approach.looks_for_spin_ = true;
  return approach;
}

Result<bool> Approach::advance(StoppedTask& task, AddressSpace& space) {
  const Registers registers = DREC_TRY(task.registers());
  if (!is_stepping()) {
    if (Clock::now() < wake_) return false;
    effort_ = {};
    const bool may_spin = looks_for_spin_ && !space.positions.has_seen_stores();
    if (runs_ == 0 && (may_spin || !space.positions.is_in_known_loop(registers.ip()))) {
      sample_ = DREC_TRY(space.positions.sample_memory(registers));
      sampled_at_ = space.stream.time_since_event();
      at_sample_ = registers;
    }
    looks_idle_ |= is_at_pause(space.memory, registers) ||
                   (sample_ && runs_ > 0 && have_same_values(at_sample_, registers));
    if (sample_ && space.stream.time_since_event() - sampled_at_ < kLeastProcessorTime &&
        run_on()) {
      return false;
    }
  }
  const LiveInstruction instruction = read_instruction(space.memory, registers.ip());
  const bool can_step = instruction.kind != Kind::kEvent && !instruction.upsets_steps &&
                        (registers.rflags & kTrapFlag) == 0 && trail_.size() < kMostSteps;
  const bool is_good = is_good_anchor(instruction, space.memory);
  if (!is_good && can_step) {
    trail_.push_back(registers.ip());
    return false;
  }
  // Chance may lead to a better place than steps can.
  const bool unfit = instruction.kind == Kind::kEvent ||
                     (!is_good && runs_ < kRunsForAGoodAnchor) ||
                     space.patcher.is_in_detour(registers);
  return !(unfit && run_on());
}

bool Approach::run_on() {
  if (runs_ == kMostRuns) return false;
  wake_ = Clock::now() + kFirstRun * (1 << runs_++);
  trail_.clear();
  return true;
}

// A replay covers the anchor with a jump, and must stop for all that enters under it or changes it.
bool Approach::is_good_anchor(const LiveInstruction& instruction,
                              const MemoryReader& memory) const {
  // A step would do only one of its rounds.
  if (instruction.kind == Kind::kRepeated) return true;
  const auto can_be_covered = [&](const LiveInstruction& one) {
    return one.is_movable() && !one.is_x87 &&
           !(sample_ && sample_->has_changed(one.address, one.bytes));
  };
  if (instruction.bytes.size() >= kJumpSize) return can_be_covered(instruction);

  // Several short ones are second best, since a table of jumps can lead between them unseen.
  const auto laps = std::ranges::count(trail_, instruction.address);
  if (laps == 0 && trail_.size() < kMostSteps / 2) return false;
  const Range under_jump{instruction.address + 1, kJumpSize - 1};
  for (LiveInstruction one = instruction;; one = read_instruction(memory, one.range().end())) {
    if (!one.is_movable() || (laps < 2 && !can_be_covered(one))) return false;
    if (!under_jump.contains(one.range().end())) break;
    // What follows a jump is reached from elsewhere, but in this loop perhaps not at all.
    if (!one.falls_through()) {
      return laps >= 2 && std::ranges::none_of(trail_, [&](GuestAddress passed) {
               return Range::between(one.range().end(), under_jump.end()).contains(passed);
             });
    }
  }
  return laps >= 3 || !may_be_jumped_to(memory, under_jump);
}

bool Approach::has_found_spin(const MemoryReader& memory) const {
  return looks_idle_ && sample_ && sample_->changed_words(memory, 1).empty();
}

Result<> Approach::take_position(StoppedTask& task, AddressSpace& space) const {
  return space.positions.take(task, sample_, effort_);
}

}  // namespace drec
