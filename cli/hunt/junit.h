// A hunt's result as JUnit XML, which CI services show.
#pragma once

#include <string>

#include "drec/hunt.h"

namespace drec::cli {

// One test case for each kind of failure, or else one for the whole hunt.
std::string junit_of(const HuntResult& hunted);

}  // namespace drec::cli
