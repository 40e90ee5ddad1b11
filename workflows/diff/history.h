// What each strand of a recording did and was given, in a form that compares with another's.
#pragma once

#include <map>

#include <unordered_set>
#include "workflows/conduct/strands.h"
#include "workflows/diff/first_stack.h"
#include "workflows/diff/noise.h"

namespace drec {

struct StreamMoment {
  std::uint64_t event = 0;
  std::uint64_t in_stream = 0;
};

struct Deed {
  StreamMoment at;
  std::uint32_t kind = 0;  // See deed_of().
  Likeness arguments{};
  Likeness payload{};
};

enum class InputSource : std::uint8_t { kRead, kResult, kClock, kRandom, kPid, kStatus, kSignal };

struct Input {
  std::uint64_t event = 0;
  std::uint64_t hash = 0;
};

// A stretch of a strand's calls that all have the same execution hashes.
struct Plateau {
  std::uint64_t hashes = 0;  // 0 before the first site.
  StreamMoment first, last;
};

struct OpenedFile {
  std::uint64_t event = 0;
  std::string path;
  ContentId content{};
  std::optional<std::uint64_t> fingerprint{};
};

struct StrandHistory {
  std::vector<Deed> deeds;
  std::map<InputSource, std::vector<Input>> inputs;
  std::vector<OpenedFile> files;
  std::vector<Plateau> plateaus;
  // Its events that are no calls, at which the hashes may lag behind the path.
  std::vector<StreamMoment> traps;
  StreamMoment last;
};

struct History {
  Strands strands;
  std::vector<StrandHistory> by_strand;
  FirstStack start;  // Of the first program.
  NoiseFilter noise{};
  std::unordered_set<std::uint64_t> written{};  // The hashes of all payloads.
};

// It replays the log for the payloads, if those of instrumented strands are wanted or there are
// others.
Result<History> read_history(const std::filesystem::path& log, bool wants_all_payloads,
                             bool may_handle_sigsegv);

}  // namespace drec
