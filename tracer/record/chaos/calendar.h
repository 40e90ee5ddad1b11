// Dates that are moved ahead by whole seconds, so that midnight comes during the run.
//
// The shift is the same all through the run. Deadlines are moved back for the kernel, and the times
// of files that the run has changed are moved ahead.
#pragma once

#include "tracer/record/chaos/script.h"
#include "tracer/record/task_state.h"

namespace drec {

bool reads_clock(const Call& call);
bool reads_date(const Call& call);

// Within its second, for a reading that has succeeded. False if its clock is too coarse.
bool move_to_last_instant(const StoppedGuest& guest, const Call& call);

class Calendar {
 public:
  explicit Calendar(std::optional<Midnight> midnight);

  std::chrono::seconds shift() const { return shift_; }
  // Those that must reach the supervisor.
  JudgedCalls calls() const;

  void plan(const StoppedGuest& guest, InCall& call) const;
  // Returns the result as the guest is to see it.
  std::int64_t follow(const StoppedGuest& guest, const Call& call, std::int64_t result) const;

 private:
  void move_reading(const StoppedGuest& guest, std::uint64_t address) const;
  void move_file_times(const StoppedGuest& guest, std::uint64_t status,
                       std::initializer_list<std::size_t> fields) const;

  std::chrono::seconds start_;
  std::chrono::seconds shift_{};
};

}  // namespace drec
