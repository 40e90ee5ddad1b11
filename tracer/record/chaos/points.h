// The points at which a task may pause.
#pragma once

#include "tracer/record/chaos/chaos_state.h"

namespace drec {

// Differs between callers, and is the same in every run.
std::uint64_t context_of(const ChaosTask& task, const Registers& registers);

// A run that has passed very many goes on at full speed.
bool has_points_left(const Chaos& chaos);

// The task passes the offer's site. True if it is to pause there, which is then `coming`.
bool pass_point(StoppedGuest& guest, PausePicker::Offer offer, Action action);

}  // namespace drec
