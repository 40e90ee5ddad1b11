// A triage in each form that it is written in.
#pragma once

#include <string>
#include <vector>

#include "drec/triage.h"

namespace drec::cli {

std::string triage_text(const Triage& triage);
std::string triage_json(const Triage& triage);
std::string triage_sarif(const Triage& triage);
// It needs no other file, and holds no script.
std::string triage_page(const Triage& triage);

// Those that it has, from the crash back in time.
std::vector<const CrashSite*> sites_of(const Crash& crash);
// "1 input", "2 inputs".
std::string describe_inputs(std::size_t count);
// "120 crashes in 6 buckets; 10 not reproduced"
std::string summarize(const Triage& triage);

}  // namespace drec::cli
