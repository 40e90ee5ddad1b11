#include "drec/ending.h"

namespace drec {

int Ending::exit_status() const {
  switch (kind) {
    case Kind::kExited:
      return code;
    case Kind::kKilled:
      return 128 + code;
    case Kind::kTimedOut:
      return 124;
    case Kind::kAborted:
      break;
  }
  return 125;
}

}  // namespace drec
