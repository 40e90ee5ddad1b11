// A report as text for people.
#pragma once

#include <string>

#include "drec/report.h"

namespace drec::cli {

// Whole lines, all harmless.
std::string describe_report(const Report& report);

}  // namespace drec::cli
