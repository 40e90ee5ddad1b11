#include "tracer/record/faults/seeded_faults.h"

#include <bit>

#include "base/dice.h"

namespace drec {
namespace {

// Most programs end at their first error, so at a fixed rate it would always come early.
double likelihood(Fault::Kind kind, std::uint64_t earlier_offers) {
  const bool is_harmless = kind == Fault::Kind::kEintr || kind == Fault::Kind::kShortIo;
  return is_harmless ? 0.25 : 2 / (static_cast<double>(earlier_offers) + 9);
}

// Every order of magnitude is as likely, since a read often has far more room than data.
std::uint64_t up_to(std::uint64_t most, Dice& dice) {
  return dice.below(most + 1) >> dice.below(std::bit_width(most | 1));
}

}  // namespace

std::optional<Fault> SeededFaults::choose(const TaskSight& task, const Occasion& occasion) {
  for (Fault fault : occasion.faults) {
    const std::uint64_t earlier = offers_[{task.path(), fault.kind}]++;
    Dice dice{mix({seed_, raw(task.path()), raw(fault.kind), earlier})};
    if (!dice.chance(likelihood(fault.kind, earlier))) continue;
    if (fault.count > 0) fault.count += up_to(occasion.largest_count - fault.count, dice);
    return fault;
  }
  return std::nullopt;
}

}  // namespace drec
