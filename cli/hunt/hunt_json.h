// A hunt's result as one line of JSON.
#pragma once

#include <string>

#include "drec/hunt.h"

namespace drec::cli {

std::string json_line(const HuntResult& hunted);

}  // namespace drec::cli
