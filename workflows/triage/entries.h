// What a triage writes to its ledger.
#pragma once

#include <variant>

#include "workflows/triage/examiner.h"

namespace drec::triaging {

inline constexpr std::string_view kLedgerKind = "triage";

// Each run begins with one, which replaces those before it.
struct Plan {
  std::vector<std::string> command;
  Listing listing;
};

struct Finding {
  ContentKey input;
  Behaviour behaviour = Behaviour::kDoesNotCrash;
  Diagnosis diagnosis{};
};

// The files of these two are named within the folder.
struct KeptLog {
  ContentKey input;
  std::string file;
  Crash crash;
  std::string output;
};

struct KeptMinimum {
  ContentKey input;
  std::string file;
};

using Entry = std::variant<Plan, Finding, KeptLog, KeptMinimum>;

std::string encode_entry(const Entry& entry);
Result<Entry> decode_entry(const std::string& bytes);

}  // namespace drec::triaging
