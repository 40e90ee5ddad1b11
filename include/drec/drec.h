// The whole public API of the library. <drec/own_hash.h> is for guests.
#pragma once

#include <string_view>

#include "drec/campaign.h"
#include "drec/compare.h"
#include "drec/cpu.h"
#include "drec/debug.h"
#include "drec/diff.h"
#include "drec/doctor.h"
#include "drec/ending.h"
#include "drec/explore.h"
#include "drec/hash.h"
#include "drec/hunt.h"
#include "drec/log.h"
#include "drec/merge.h"
#include "drec/record.h"
#include "drec/replay.h"
#include "drec/report.h"
#include "drec/result.h"
#include "drec/triage.h"

namespace drec {

/// The library's version, as MAJOR.MINOR.PATCH.
std::string_view version();

}  // namespace drec
