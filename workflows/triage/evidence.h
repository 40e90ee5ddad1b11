// The facts of one crash, from a sanitizer's report and from a replay.
#pragma once

#include "workflows/origin/origin.h"
#include "workflows/triage/target.h"

namespace drec::triaging {

struct Evidence {
  std::string kind;
  std::string detail{};  // Such as an assertion or a variable. It holds nothing of the input.
  origin::CallStack stack{};
  origin::Frames deallocation{};
  origin::Frames allocation{};
  Range object{};
  std::optional<origin::Origin> origin{};
  bool is_false_alarm = false;  // It merely exited with the status that a shell gives to a crash.
};

// All that the run itself tells. It has crashed.
Evidence evidence_from(const Run& run, origin::Symbols& symbols);

bool needs_replay(const Run& run, const Evidence& evidence);

// Adds what the log of that run tells. After an error, the evidence is still sound.
Result<> add_replay(const Run& run, const Descriptor& log, const CampaignOptions& campaign,
                    origin::Symbols& symbols, Evidence& evidence);

bool is_overflow(std::string_view kind);
bool is_of_freed_memory(std::string_view kind);

}  // namespace drec::triaging
