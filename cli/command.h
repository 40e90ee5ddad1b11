// What a command declares. It is plain data, so that only arguments.cc pays to compile CLI11.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "cli/printing/console.h"
#include "cli/usage/values.h"
#include "drec/result.h"

namespace drec::cli {

// Commands that stand in for the guest exit as timeout(1) does.
inline constexpr int kStatusFailed = 125;
inline constexpr int kStatusNotExecutable = 126;
inline constexpr int kStatusNotFound = 127;

// Commands that judge.
inline constexpr int kStatusFound = 1;
inline constexpr int kStatusCannotJudge = 2;
inline constexpr int kStatusTruncated = 3;

struct Option {
  std::string name;
  // What the help calls it. Empty for a flag. Shells complete FILE, DIR, LOG and CMD, and the words
  // in lower case of "one|other|N" and of "some,of,these".
  std::string value;
  std::string help;
  std::function<Result<>(const std::string& value)> take;
  bool repeats = false;
};

// What the command line holds besides the command's own options.
struct Arguments {
  std::filesystem::path log;          // Unless the operands are a guest or a compiler.
  std::filesystem::path other_log;    // With Operands::kTwoLogs.
  std::vector<std::string> guest;     // The words of a guest, of a compiler, or for gdb.
  std::vector<std::string> operands;  // Folders, or further ranges.
  bool json = false;
};

struct Command {
  enum class Role { kStandsInForGuest, kJudges };  // Those that judge take --json.
  enum class Operands {
    kNone,
    kGuest,
    kCompiler,
    kLog,
    kTwoLogs,
    kLogAndGdbWords,
    kFolders,
    kRanges,
    kInputsAndGuest
  };

  std::string name;
  std::string summary;
  std::string example;
  Role role = Role::kJudges;
  Operands operands = Operands::kLog;
  std::vector<Option> options{};
  // Gives the exit status. The caller reports an error.
  std::function<Result<int>(const Arguments&, Console&)> run;

  bool reads_one_log() const {
    return operands == Operands::kLog || operands == Operands::kLogAndGdbWords;
  }
};

// An Option::take that stores what `parse` makes of the value.
template <typename Target, typename Parse>
auto store(Target& target, Parse parse) {
  return [&target, parse](const std::string& value) -> Result<> {
    auto parsed = parse(value);
    if (!parsed) return parsed.error();
    target = *std::move(parsed);
    return {};
  };
}

// An Option::take for a flag.
inline auto set(bool& target, bool value) {
  return [&target, value](const std::string&) -> Result<> {
    target = value;
    return {};
  };
}

inline Option no_fast_path_option(bool& fast_path) {
  return {"--no-fast-path", "", "Stop at every system call; slow, for isolating faults in drec",
          set(fast_path, false)};
}

inline Option steady_option(bool& steady) {
  return {"--steady", "", "Make runs alike; random bytes are predictable: make no keys",
          set(steady, true)};
}

inline Option cpu_option(CpuLevel& level) {
  return {"--cpu", "native|x86-64-v2|x86-64-v3",
          "Offer the guest only these features, so that other CPUs can replay",
          store(level, parse_cpu_level)};
}

Command record_command();
Command replay_command();
Command verify_command();
Command info_command();
Command dump_command();
Command report_command();
Command diff_command();
Command hash_command();
Command explore_command();
Command hunt_command();
Command triage_command();
Command cc_command();
Command debug_command();
Command compare_command();
Command merge_command();
Command doctor_command();

}  // namespace drec::cli
