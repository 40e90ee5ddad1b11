// A hunt's result as text for people.
#pragma once

#include <string>

#include "drec/hunt.h"

namespace drec::cli {

// Whole lines, all harmless.
std::string describe_hunt(const HuntResult& hunted);
std::string describe_failure(const HuntFailure& failure);

}  // namespace drec::cli
