#include "drec/version.h"

namespace drec {

std::string_view version() { return DREC_VERSION; }

}  // namespace drec
