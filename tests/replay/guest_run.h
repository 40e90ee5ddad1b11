// Recording and replaying the programs of tests/guests.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "drec/drec.h"
#include "tests/support/scratch_folder.h"

namespace drec::test {

struct Recorded {
  std::shared_ptr<ScratchFolder>
      folder;  // Holds the log alone: the program and its files are gone.
  std::filesystem::path log;
  Ending ending;
  std::string output;
  std::string errors;
  std::vector<std::string> warnings;
};

enum class OutputTo { kPipe, kFile };

// Runs a copy of the guest in an empty folder, with a random line on stdin. `options.command`
// holds its arguments, if any.
Recorded record_guest(const std::string& name, RecordOptions options = {},
                      OutputTo output = OutputTo::kPipe);

struct Replayed {
  Replay result;
  std::string output;
  std::string errors;
};

Replayed replay_log(const std::filesystem::path& log, bool fast_path = true);

// Faithful, with the recorded ending and output.
void check_replays(const Recorded& recorded, bool fast_path = true);

}  // namespace drec::test
