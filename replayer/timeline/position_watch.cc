#include "replayer/timeline/position_watch.h"

#include "base/error.h"
#include "replayer/search/x86_64/probe_code.h"
#include "replayer/search/x86_64/register_clues.h"

namespace drec {

PositionWatch::PositionWatch(Runner& runner, const item::Position& position,
                             std::optional<std::uint64_t> known_ticks)
    : runner_(runner),
      position_(position),
      known_ticks_(known_ticks),
      is_repeated_(GuestInstruction::decode(position.code, anchor(), false).is_repeated),
      judge_(runner.space(), position, *this) {}

Result<PositionWatch::Plan> PositionWatch::prepare(std::uint64_t ticks, bool has_watchpoints) {
  Plan plan{.rounds_left = position_.general.rcx};
  if (known_ticks_) {
    plan.breaks_at_anchor = ticks + 1 >= *known_ticks_;
    if (!plan.breaks_at_anchor) plan.tick_limit = *known_ticks_ - 1;
    if (ticks != *known_ticks_) plan.rounds_left.reset();
    return plan;
  }
  // A filter runs part of a repeated instruction itself, where no watchpoint would see it.
  plan.breaks_at_anchor = (is_repeated_ && has_watchpoints) || !DREC_TRY(install_filter());
  runner_.set_hook(plan.breaks_at_anchor ? std::nullopt : filter_);
  return plan;
}

Result<bool> PositionWatch::install_filter() {
  if (filter_) return true;
  const CodeCache::HookPlace place = runner_.cache().hook_place(anchor());
  const HostProcess& host = runner_.space().host;
  // The filter ends with a copy of its anchor, and goes on behind where that seems to lie.
  LiveInstruction stand_in{.address = place.to_run_instruction - no_jump().size(),
                           .bytes = no_jump()};
  if (is_repeated_) {
    stand_in = read_instruction(host.memory(), anchor());
    if (stand_in.kind != LiveInstruction::Kind::kRepeated) return false;
    stand_in.address = place.to_skip_instruction - stand_in.bytes.size();
  }
  Registers wanted = position_.general;
  wanted.set_ip(stand_in.address);
  const ProbeCode code = DREC_TRY(
      assemble_probe(place.origin, {stand_in}, clues_, wanted, host.runtime().shared().probe));
  runner_.cache().memory().write(place.origin, code.bytes);
  filter_ = {anchor(), code.trap};
  return true;
}

bool PositionWatch::add_clue(const Clue& clue) {
  if (!insert_clue(clues_, clue)) return false;
  filter_.reset();
  return true;
}

Result<CandidateJudge::Ruling> PositionWatch::judge(std::uint64_t ticks) {
  if (!known_ticks_) return judge_.judge();
  const bool is_there =
      ticks == *known_ticks_ &&
      !first_difference(DREC_TRY(runner_.space().host.task().registers()), position_.general);
  return is_there ? CandidateJudge::Ruling::kFound : CandidateJudge::Ruling::kNotYet;
}

}  // namespace drec
