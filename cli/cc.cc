#include <algorithm>
#include <cstdlib>
#include <memory>

#include "cli/cc/assembler_step.h"
#include "cli/cc/compiler_job.h"
#include "cli/cc/known_compilers.h"
#include "cli/cc/processes.h"
#include "cli/command.h"
#include "cli/values.h"
#include "drec/instrument.h"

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

// It lies beside drec's own folder, in a checkout and once installed.
void offer_header() {
  std::error_code ignored;
  const fs::path folder =
      fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / "include";
  if (!fs::exists(folder / "drec/own_hash.h", ignored) || folder == "/usr/include") return;
  // A flag would draw a warning from clang wherever there is nothing to preprocess.
  for (const char* name : {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
    const char* others = std::getenv(name);
    const bool has_others = others != nullptr && *others != '\0';
    setenv(name, ((has_others ? others + std::string{":"} : "") + folder.native()).c_str(), 1);
  }
}

Result<Assembler> find_assembler(Compiler compiler, const std::string& program,
                                 const CompilerJob& job) {
  // GNU as does not take all that clang writes.
  if (compiler == Compiler::kClang && !job.wants_system_assembler) return Assembler{program, true};
  Words query{program, "-print-prog-name=as"};
  add_flags(query, job.tool_choices);
  const Result<std::string> path = first_line_of(query);
  if (!path) return path.error();
  return Assembler{*path};
}

Result<int> run(HashKind hash, const Arguments& arguments) {
  Words command = arguments.guest;
  const Result<Compiler> compiler = identify_compiler(command.front());
  if (!compiler) return compiler.error();
  const CompilerJob job = read_compiler_job(std::span{command}.subspan(1));
  offer_header();
  // A library that is loaded later then needs no static thread-local storage of its own.
  if (job.links) add_flags(command, {"-Wl,--export-dynamic-symbol=__drec_hashes"});
  if (!job.makes_code) return become(command);

  const Result<Assembler> assembler = find_assembler(*compiler, command.front(), job);
  if (!assembler) return assembler.error();
  const Result<fs::path> folder = set_up_assembler_step({hash, job.is_for_library}, *assembler);
  if (!folder) return folder.error();
  command.insert(command.begin() + 1, "-B" + folder->native() + "/");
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
      .options = {{"--hash", "KIND", "path: blocks in order (the default); edges: their counts",
                   store(*hash, parse_hash_kind)}},
      .run = [hash](const Arguments& arguments, Console&) { return run(*hash, arguments); },
  };
}

}  // namespace drec::cli
