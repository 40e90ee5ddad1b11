#include "tracer/record/positions/approach.h"

#include <algorithm>

#include "base/error.h"
#include "base/x86_64/register_numbers.h"
#include "tracer/control/x86_64/instructions.h"

namespace drec {
namespace {

using Kind = LiveInstruction::Kind;

// An event within this time makes the position needless. Each further run is twice as long.
constexpr std::chrono::microseconds kFirstRun{100};
constexpr int kMostRuns = 10;
// On a busy machine the task may not have got a core meanwhile.
constexpr std::chrono::microseconds kLeastProcessorTime{25};

constexpr std::size_t kMostSteps = 64;

}  // namespace

Result<bool> Approach::advance(StoppedTask& task, AddressSpace& space) {
  const Registers registers = DREC_TRY(task.registers());
  if (!is_stepping()) {
    if (Clock::now() < wake_) return false;
    stopped_at_ = Clock::now();
    const std::chrono::nanoseconds used = space.stream.time_since_event();
    if (!sample_) {
      sample_ = DREC_TRY(space.positions.sample_memory(registers));
      sampled_at_ = used;
    }
    if (used - sampled_at_ < kLeastProcessorTime && run_on()) return false;
  }
  const LiveInstruction instruction = read_instruction(space.memory, registers.ip());
  if (should_step(instruction, registers)) {
    trail_.push_back(registers.ip());
    return false;
  }
  const bool unfit = instruction.kind == Kind::kEvent || space.patcher.is_in_detour(registers);
  return !(unfit && run_on());
}

bool Approach::run_on() {
  if (runs_ == kMostRuns) return false;
  wake_ = Clock::now() + kFirstRun * (1 << runs_++);
  trail_.clear();
  stopped_at_.reset();
  return true;
}

bool Approach::should_step(const LiveInstruction& instruction, const Registers& registers) const {
  if (instruction.kind == Kind::kEvent || instruction.upsets_steps ||
      (registers.rflags & kTrapFlag) != 0 || trail_.size() == kMostSteps) {
    return false;
  }
  // A step would do only one of its rounds.
  if (instruction.kind == Kind::kRepeated) return false;
  if (instruction.is_movable() && !instruction.is_x87 && instruction.bytes.size() >= kJumpSize) {
    return false;
  }
  // In a loop of short instructions the jump covers several, so it is best at the loop's head.
  const auto last_pass = std::ranges::find(trail_, registers.ip());
  return last_pass == trail_.end() || *std::min_element(last_pass, trail_.end()) != registers.ip();
}

Result<> Approach::take_position(StoppedTask& task, AddressSpace& space) const {
  return space.positions.take(task, sample_ ? &*sample_ : nullptr,
                              stopped_at_.value_or(Clock::now()));
}

}  // namespace drec
