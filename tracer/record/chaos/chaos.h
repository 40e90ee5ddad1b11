// A second policy of scheduling, which provokes what is rare and legal. See docs/chaos.md.
//
// These are its places in a recording's life. Calls come by call_points.h, and breakpoints by
// code_points.h.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// Whether the guest is to start without the kernel's random layout.
bool has_own_layout(const RecordOptions& options, const RecordControls& controls);

// If the options or the controls ask for it.
void begin_chaos(Recorder& recorder, const RecordOptions& options);
void end_chaos(Recorder& recorder);

// Before the task's new program is logged, and once its first mappings are.
void begin_program_in_chaos(RecordedTask& task);
Result<> perturb_program(StoppedGuest& guest);

std::shared_ptr<ChaosTask> chaos_child(const RecordedTask& parent);
void forget_in_chaos(Recorder& recorder, const RecordedTask& task);

// The task is about to be resumed with `signal`. True if it is to give up its turn instead.
Result<bool> steer(StoppedGuest& guest, int signal);

struct ChaosNews {
  SteadyClock::time_point next_look;
  std::chrono::nanoseconds held;  // Since the last news.
};

// Ends the pauses that are due, and all of them once the recording `is_ending`.
ChaosNews keep_chaos(Recorder& recorder, SteadyClock::time_point now, bool is_ending);

// The time is up. Returns how much more the run gets, in which chaos leaves it alone.
std::chrono::nanoseconds begin_overtime(Recorder& recorder);

}  // namespace drec
