// The parts of a checkup.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "drec/doctor.h"
#include "drec/result.h"

namespace drec::doctoring {

using Check = Checkup::Check;

// What can be said of a check before it is made.
struct Topic {
  std::string_view name;
  bool required = false;
  std::string_view with;     // The effect if it is ok,
  std::string_view without;  // and if not.
  std::string_view remedy{};
};

// `outcome` is the finding. In an error, what follows a semicolon is the remedy.
Check conclude(const Topic& topic, const Result<std::string>& outcome);
// `obstacle` names the check that would have had to pass.
Check leave_untried(const Topic& topic, std::string_view obstacle);

// What drec asks of the kernel and the CPU.
std::vector<Check> check_system();
// The folders and the programs that some commands use.
std::vector<Check> check_surroundings();
// A real recording, and its replay, unless one of the `earlier` checks rules them out.
std::vector<Check> check_round_trip(const std::vector<Check>& earlier);

}  // namespace drec::doctoring
