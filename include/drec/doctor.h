// Finding out what this machine lets drec do.
#pragma once

#include <string>
#include <vector>

#include "drec/result.h"

namespace drec {

struct Checkup {
  /// The texts are one line each, for people; their wording may change.
  struct Check {
    std::string name;  ///< Such as "ptrace": see docs/machines.md. Later releases may add names.
    bool ok = false;
    bool required = false;  ///< Unless this is ok, drec cannot work.
    std::string finding;
    std::string effect;  ///< What that means for the user.
    std::string remedy;  ///< Empty if it is ok, or if there is none.
    bool tried = true;   ///< False if it depends on another that has failed.
  };

  bool works = false;  ///< Every required check is ok.
  std::vector<Check> checks;
};

/// Tries all that drec depends on in a child process, and then records and replays a shell. It
/// leaves no file but in the user's cache. Any thread may call this.
Result<Checkup> doctor();

}  // namespace drec
