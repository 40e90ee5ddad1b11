#include <algorithm>
#include <cstdlib>
#include <memory>

#include "cli/cc/assembler_step.h"
#include "cli/cc/compiler_job.h"
#include "cli/cc/known_compilers.h"
#include "cli/command.h"
#include "cli/running/processes.h"
#include "cli/usage/values.h"
#include "drec/detail/instrument.h"

namespace drec::cli {
namespace {

namespace fs = std::filesystem;

Result<HashKind> parse_hash_kind(std::string_view text) {
  if (text == "path") return HashKind::kPath;
  if (text == "edges") return HashKind::kEdges;
  return bad_value(text, "path or edges");
}

// Behind the user's, so that they win, but ahead of a "--" after which all words are files.
void add_flags(Words& command, const Words& flags) {
  command.insert(std::ranges::find(command, "--"), flags.begin(), flags.end());
}

bool fits_in_list(const fs::path& folder) { return folder.native().find(':') == std::string::npos; }

// A list of folders in the environment. An empty entry would mean the current one.
void add_to_list(const char* name, const fs::path& folder, bool goes_first) {
  const char* variable = std::getenv(name);
  const std::string others = variable == nullptr ? "" : variable;
  const std::string colon = others.empty() ? "" : ":";
  const std::string list =
      goes_first ? folder.native() + colon + others : others + colon + folder.native();
  setenv(name, list.c_str(), 1);
}

// <drec/own_hash.h> has a folder to itself, so that no other header of the installed tree comes
// into view. That lies beside the program in a build, and beside the program's folder once
// installed.
void offer_header(Words& command) {
  std::error_code ignored;
  const fs::path home = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& root : {home, home.parent_path()}) {
    const fs::path folder = root / "share/drec/include";
    if (!fs::exists(folder / "drec/own_hash.h", ignored)) continue;
    // A flag draws a warning from clang where there is nothing to preprocess, so it is a last
    // resort.
    if (!fits_in_list(folder)) return add_flags(command, {"-idirafter", folder});
    add_to_list("C_INCLUDE_PATH", folder, false);
    add_to_list("CPLUS_INCLUDE_PATH", folder, false);
    return;
  }
}

Result<std::string> find_assembler(const std::string& compiler, const CompilerJob& job) {
  Words query{compiler, "-print-prog-name=as"};
  add_flags(query, job.tool_choices);
  return first_line_of(query);
}

Result<int> run(HashKind hash, const Arguments& arguments) {
  Words command = arguments.guest;
  const Result<Compiler> compiler = identify_compiler(command.front());
  if (!compiler) return compiler.error();
  const CompilerJob job = read_compiler_job(std::span{command}.subspan(1));
  offer_header(command);
  // A library that is loaded later then needs no static thread-local storage of its own.
  if (job.links) add_flags(command, {"-Wl,--export-dynamic-symbol=__drec_hashes"});
  // gold refuses a table that lists code which it has dropped.
  if (job.links && job.links_with_gold) add_flags(command, {"-Wl,--no-gc-sections"});
  if (!job.makes_code) return become(command);

  const Result<std::string> assembler = find_assembler(command.front(), job);
  if (!assembler) return assembler.error();
  const Result<fs::path> folder = set_up_assembler_step({hash, job.is_for_library}, *assembler);
  if (!folder) return folder.error();
  // A flag ends up in objects that record their flags, but only a flag goes ahead of the user's.
  if (job.names_tool_folder || !fits_in_list(*folder)) {
    command.insert(command.begin() + 1, "-B" + folder->native() + "/");
  } else {
    add_to_list("COMPILER_PATH", *folder, true);
  }
  add_flags(command, instrumentation_flags(*compiler));
  return run_in_own_place(command, [&] {
    std::error_code ignored;
    fs::remove_all(*folder, ignored);
  });
}

}  // namespace

Command cc_command() {
  const auto hash = std::make_shared<HashKind>(HashKind::kPath);
  return {
      .name = "cc",
      .summary = "Run gcc, g++, clang or clang++, and add an execution hash to the program",
      .example = "drec cc gcc -O2 -o test test.c",
      .role = Command::Role::kStandsInForGuest,
      .operands = Command::Operands::kCompiler,
      .options = {{"--hash", "path|edges",
                   "Hash the blocks in order (the default), or count the edges",
                   store(*hash, parse_hash_kind)}},
      .run = [hash](const Arguments& arguments, Console&) { return run(*hash, arguments); },
  };
}

}  // namespace drec::cli
