// Passing a domain's turn from task to task.
//
// A task that lacks the turn is in a call that cannot write to the guest's memory, or is stopped.
// Whatever it stops for waits, with the task parked, until it has the turn again.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// In `domain`, or else in a new one.
void enter_domain(Recorder& recorder, AddressSpace& space, std::shared_ptr<Domain> domain);
void leave_domain(Recorder& recorder, AddressSpace& space);

std::size_t count_tasks(const Domain& domain);
// Whether it has several.
bool is_shared(const Domain& domain);
// To be called when it has gained or lost one.
void note_members_changed(Recorder& recorder, Domain& domain);

void wait_for_turn(Recorder& recorder, RecordedTask& task, Parked parked);
std::optional<Parked> stop_waiting(RecordedTask& task);

// The domain must have no holder.
void begin_turn(RecordedTask& task);
// The holder must stand where the log has it, or be in a call, or be dying.
void end_turn(Recorder& recorder, Domain& domain);

// Whether the holder is to give the turn up as soon as it can.
bool must_yield(const Domain& domain);

// Gives the turn to a waiting task, if it can be had. That task is then to go on.
RecordedTask* pass_turn(Recorder& recorder, Domain& domain);

// Hurries the holder if its time has come. Returns when to look again.
Domain::Clock::time_point keep_slice(Recorder& recorder, Domain& domain,
                                     Domain::Clock::time_point now);

}  // namespace drec
