#include "replayer/blocks/block_walk.h"

#include <algorithm>

#include "base/error.h"
#include "replayer/arrival.h"
#include "tracer/control/code/x86_64/instruction.h"

namespace drec {
namespace {

using Flow = InstructionFlow::Kind;

class StackCopy final : public MemoryReader {
 public:
  StackCopy(GuestAddress start, ByteView bytes) : range_{start, bytes.size()}, bytes_(bytes) {}

  std::size_t read_some(GuestAddress address, MutableByteView out) const override {
    if (!range_.contains(address)) return 0;
    const std::size_t count = std::min<std::size_t>(out.size(), range_.end() - address);
    std::ranges::copy(bytes_.subspan(address - range_.start, count), out.begin());
    return count;
  }

 private:
  Range range_;
  ByteView bytes_;
};

// All instrumented code is breakpoints, but for the one stretch that is to run.
class CoveredCode {
 public:
  static constexpr std::uint8_t kBreakpoint = 0xcc;

  explicit CoveredCode(HostProcess& host) : host_(host) {}

  Result<> cover(const CodeModule& module) {
    const Range range = module.range();
    Bytes text = host_.memory().read_some(range);
    text.resize(range.size);
    originals_.push_back({range.start, text});
    for (const CodePart& part : module.parts) {
      std::fill_n(&text[part.range.start - range.start], part.range.size, kBreakpoint);
    }
    return host_.write(range.start, text);
  }

  // For a range within a part.
  ByteView original(Range range) const {
    const auto module = std::ranges::find_if(originals_, [&](const item::WriteMemory& text) {
      return Range{text.address, text.bytes.size()}.contains(range.start);
    });
    return ByteView{module->bytes}.subspan(range.start - module->address, range.size);
  }

  // Returns false at an event. Otherwise the task stands in instrumented code.
  Result<bool> run(Range stretch, const InstrumentedCode& code) {
    if (!stretch.empty()) DREC_TRY(host_.write(stretch.start, original(stretch)));
    std::optional<Arrival> arrival;
    while (!arrival) arrival = DREC_TRY(interpret_stop(host_, DREC_TRY(host_.run_to_next_stop())));
    DREC_TRY(host_.write(stretch.start, Bytes(stretch.size, kBreakpoint)));

    Registers registers = DREC_TRY(host_.task().registers());
    const GuestAddress trap = registers.ip() - sizeof kBreakpoint;
    const auto* fault = std::get_if<AtFault>(&*arrival);
    if (fault == nullptr || fault->info.si_signo != SIGTRAP || stretch.contains(trap) ||
        code.part_at(trap) == nullptr) {
      return false;
    }
    registers.rip = trap.value();
    host_.task().set_registers(registers);
    return true;
  }

 private:
  HostProcess& host_;
  std::vector<item::WriteMemory> originals_;
};

}  // namespace

Result<Snapshot> Snapshot::take(ReplayedSpace& space, std::shared_ptr<const LoadedFiles> files) {
  constexpr std::uint64_t kMostStack = std::uint64_t{256} << 10;
  Snapshot snapshot;
  snapshot.registers_ = DREC_TRY(space.host.task().registers());
  snapshot.stack_ = space.host.memory().read_some({snapshot.registers_.sp(), kMostStack});
  snapshot.stack_.shrink_to_fit();
  snapshot.files_ = std::move(files);
  return snapshot;
}

std::vector<StackFrame> Snapshot::stack_at(GuestAddress address) const {
  Registers registers = registers_;
  registers.rip = address.value();
  return unwind_stack(registers, StackCopy{registers.sp(), stack_}, files_->mappings);
}

Result<bool> BlockWalk::walk(ReplayedSpace& space, const InstrumentedCode& code,
                             std::uint64_t event, std::optional<GuestAddress> end) {
  const auto files = std::make_shared<const LoadedFiles>(space.loaded_files());
  CoveredCode covered{space.host};
  for (const CodeModule& module : code.modules) DREC_TRY(covered.cover(module));

  for (;;) {
    const GuestAddress start = DREC_TRY(space.host.task().registers()).ip();
    GuestAddress next = start;
    if (const CodePart* part = code.part_at(start)) {
      if (std::exchange(paused_at_, {}) != start) {
        blocks.push_back(
            {.name = part->name_of(static_cast<std::uint32_t>(start - part->range.start)),
             .event = event,
             .start = DREC_TRY(Snapshot::take(space, files)),
             .follows_gap = std::exchange(has_gap_, false)});
      }
      WalkedBlock& block = blocks.back();
      Flow flow = Flow::kOrdinary;
      while ((flow == Flow::kOrdinary || flow == Flow::kNop) && next < part->range.end()) {
        if (next == end) paused_at_ = next;
        if (next == end || part->has_site_at(next)) return next != end;
        const auto instruction =
            decode_flow(covered.original(Range::between(next, part->range.end())), 0);
        if (!instruction) return failure("cannot decode the guest's code at {:#x}", next.value());
        block.last_instruction = std::exchange(next, next + instruction->size);
        flow = instruction->kind;
      }
      block.ends_in_jump = flow == Flow::kConditionalJump || flow == Flow::kComputedJump;
    }
    if (!DREC_TRY(covered.run(Range::between(start, next), code))) {
      paused_at_ = DREC_TRY(space.host.task().registers()).ip();
      return false;
    }
  }
}

}  // namespace drec
