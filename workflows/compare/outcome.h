// What a run showed of itself, and whether another showed the same.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drec/ending.h"
#include "drec/replay.h"
#include "workflows/conduct/running_hash.h"

namespace drec::comparing {

// One stream. Only its start is kept, and the rest is hashed.
class Printout {
 public:
  void append(std::string_view bytes);

  std::string_view start() const { return start_; }
  bool has_same_rest(const Printout& other) const {
    return blocks_.value() == other.blocks_.value() && last_block_ == other.last_block_;
  }

 private:
  std::string start_;
  RunningHash blocks_;  // They have one size, since reads from a pipe do not.
  std::string last_block_;
};

// By which a program may speak of itself.
struct OwnNames {
  std::vector<std::string> paths;  // They have a dot or a slash, so they are no ordinary words.
  std::vector<std::string> words;  // These count only where a message names its program.

  bool are_quoted_in(std::string_view call) const;
};

// Of the program and the files that `command` names and `other` does not.
OwnNames find_own_names(const std::vector<std::string>& command,
                        const std::vector<std::string>& other);

struct Outcome {
  Ending ending;
  std::array<Printout, 2> printed;  // By Channel.
  // What may differ between two runs that do the same.
  const OwnNames* names = nullptr;
  int pid = 0;
  bool has_random_layout = false;
};

struct Contrast {
  std::string differs_in;  // As in CompareExample. Empty if they are alike.
  std::array<std::string, 2> excerpts{};
  bool has_forgiven = false;
  bool has_forgiven_pid = false;
};

Contrast contrast(const Outcome& a, const Outcome& b, bool is_strict);

}  // namespace drec::comparing
