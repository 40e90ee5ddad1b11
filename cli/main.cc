#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "cli/cc/assembler_step.h"
#include "cli/command.h"
#include "cli/json/json.h"
#include "cli/manual/manual.h"
#include "cli/printing/console.h"
#include "cli/printing/output.h"
#include "cli/usage/arguments.h"
#include "cli/usage/newest_log.h"
#include "cli/usage/overview.h"
#include "drec/drec.h"

namespace drec::cli {
namespace {

using Words = std::span<const std::string>;

std::vector<Command> all_commands() {
  return {record_command(),  replay_command(), verify_command(),  info_command(),
          dump_command(),    report_command(), debug_command(),   diff_command(),
          hash_command(),    hunt_command(),   explore_command(), triage_command(),
          compare_command(), merge_command(),  cc_command(),      doctor_command()};
}

Result<int> print_and_succeed(std::string_view text) {
  if (const Result<> printed = print(text); !printed) return printed.error();
  return 0;
}

Result<int> generate(std::string_view form, std::span<const Command> commands) {
  if (form == "man") return print_and_succeed(man_page(commands));
  if (form == "bash") return print_and_succeed(bash_completion(commands));
  if (form == "zsh") return print_and_succeed(zsh_completion(commands));
  if (form == "fish") return print_and_succeed(fish_completion(commands));
  return Error{ErrorKind::kInvalidArgument, "--generate takes man, bash, zsh or fish"};
}

Result<int> parse_and_run(const Command& command, Words words, Console& console) {
  Result<ParsedWords> parsed = parse_words(command, words);
  if (!parsed) return parsed.error();
  if (parsed->help) return print_and_succeed(*parsed->help);
  if (parsed->quiet) console.be_quiet();

  Arguments& arguments = parsed->arguments;
  if (command.reads_one_log() && arguments.log.empty()) {
    const Result<std::filesystem::path> newest = find_newest_log();
    if (!newest) return newest.error();
    arguments.log = *newest;
    console.note(fmt::format("reading {}, the newest log here", arguments.log.native()));
  }
  return command.run(arguments, console);
}

int status_of(const Error& error, Command::Role role) {
  if (role == Command::Role::kJudges) return kStatusCannotJudge;
  if (error.kind == ErrorKind::kCommandNotFound) return kStatusNotFound;
  if (error.kind == ErrorKind::kNotExecutable) return kStatusNotExecutable;
  return kStatusFailed;
}

int run_command(const Command& command, Words words, Console& console) {
  Error error;
  try {
    const Result<int> status = parse_and_run(command, words, console);
    if (status) return *status;
    error = status.error();
  } catch (const std::exception& exception) {
    error.message = fmt::format("{} failed: {}", command.name, exception.what());
  }
  console.error(error.message);
  // If this fails too, the line above has said all there is to say.
  if (asks_for_json(command, words)) static_cast<void>(print(json_line(error)));
  return status_of(error, command.role);
}

Result<int> dispatch(Words words, Console& console) {
  for (; !words.empty() && words.front() == "--quiet"; words = words.subspan(1)) console.be_quiet();
  if (words.empty()) return Error{ErrorKind::kInvalidArgument, "name a command; see drec --help"};

  const std::string& name = words.front();
  const std::vector<Command> commands = all_commands();
  if (name == "--version") return print_and_succeed(fmt::format("drec {}\n", version()));
  if (name == "help" && words.size() > 1 && words[1] != "help") {
    return dispatch(std::vector<std::string>{words[1], "--help"}, console);
  }
  if (name == "help" || name == "--help" || name == "-h")
    return print_and_succeed(overview(commands));
  if (name == "--generate") return generate(words.size() == 2 ? words[1] : "", commands);
  if (name.starts_with("--generate=")) return generate(name.substr(name.find('=') + 1), commands);
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) {
    return Error{ErrorKind::kInvalidArgument,
                 fmt::format("'{}' is no command of drec; see drec --help", name)};
  }
  return run_command(*command, words.subspan(1), console);
}

// The library passes megabyte buffers between threads. By default malloc returns each one to the
// kernel, and faulting it in again costs more than filling it.
void keep_freed_buffers() {
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

}  // namespace
}  // namespace drec::cli

int main(int argc, char** argv) try {
  using namespace drec::cli;
  keep_freed_buffers();
  survive_failed_writes();
  Console console{argc > 0 ? argv[0] : "drec"};
  const std::vector<std::string> words{argv + std::min(argc, 1), argv + argc};
  const bool is_assembler = argc > 0 && is_assembler_step(argv[0]);
  const drec::Result<int> status =
      is_assembler ? run_assembler_step(words) : dispatch(words, console);
  if (status) return *status;
  console.error(status.error().message);
  return kStatusCannotJudge;
} catch (const std::exception&) {
  drec::cli::write_message("drec: out of memory\n");
  return drec::cli::kStatusFailed;
}
