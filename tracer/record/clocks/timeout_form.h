// Where a call has its time-out, and how it says that the time is up.
#pragma once

#include <optional>

#include "syscalls/call.h"
#include "syscalls/row.h"
#include "tracer/record/clocks/time_values.h"

namespace drec {

class AddressSpace;

struct TimeoutForm {
  enum class Type { kMilliseconds, kTimespec, kTimeval };

  std::size_t argument = 0;
  Type type = Type::kTimespec;
  std::int64_t result_at_end = 0;
  std::optional<clockid_t> deadline_on{};  // If it is no length.
  bool is_updated = false;                 // With the time left.
};

std::optional<TimeoutForm> timeout_form_of(const Row& row, const Call& call);

// Nothing if the call gives none.
std::optional<Duration> stated_time(const AddressSpace& space, const TimeoutForm& form,
                                    const Call& call);

}  // namespace drec
