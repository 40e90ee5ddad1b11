#include "drec/debug.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "cli/command.h"
#include "cli/debug/loopback.h"
#include "cli/printing/progress.h"
#include "cli/running/processes.h"
#include "cli/usage/values.h"
#include "drec/detail/gdb_script.h"
#include "drec/log.h"
#include "drec/report.h"

namespace drec::cli {
namespace {

struct Settings {
  DebugOptions debug;
  std::optional<std::uint16_t> port;
  bool stdio = false;
};

using Place = DebugOptions::Place;
constexpr Place kStart = DebugOptions::Edge::kStart;
constexpr Place kEnd = DebugOptions::Edge::kEnd;

Result<Place> parse_place(std::string_view text) {
  if (text == "start") return kStart;
  if (text == "end") return kEnd;
  const Result<std::uint64_t> event = parse_event_number(text);
  if (!event) return bad_value(text, "start, end, or the number of an event");
  return Place{*event};
}

std::string name_of(const Place& place) {
  if (const auto* event = std::get_if<std::uint64_t>(&place)) return std::to_string(*event);
  return place == kStart ? "start" : "end";
}

// The end of a shell or of make says little. What goes wrong here does so again when serving.
std::optional<int> find_failed_process(const std::filesystem::path& log, Console& console) {
  const Result<LogInfo> info = read_info(log);
  if (!info || info->processes < 2) return std::nullopt;
  Progress progress{"finding the process that failed", console};
  const Result<Report> found = report(
      log,
      {.may_handle_sigsegv = true, .on_progress = std::bind_front(&Progress::update, &progress)});
  if (!found) return std::nullopt;
  return found->lineage.back().pid;
}

Result<int> serve(const std::filesystem::path& log, DebugOptions options, int input, int output,
                  Console& console) {
  options.may_handle_sigsegv = true;
  options.on_message = [&console](std::string_view line) { console.remark(line); };
  if (options.at != kStart) {
    console.note(fmt::format("replaying up to {} {}", options.at == kEnd ? "the" : "event",
                             name_of(options.at)));
  }
  if (const Result<> served = serve_gdb(log, input, output, options); !served)
    return served.error();
  return 0;
}

// gdb starts the server itself, in a session of its own. So the terminal, Ctrl-C and the exit
// status are gdb's alone, and however gdb ends, the server reads the end of its input.
Result<std::string> prepare_connection(const std::filesystem::path& log,
                                       const DebugOptions& options, const Console& console) {
  std::error_code error;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return Error{ErrorKind::kFailed, "cannot find drec's own file: " + error.message()};
  // In variables, the names get past gdb and the shell whatever they hold. The user's shell might
  // print something, or be nologin.
  setenv("DREC_DEBUG_PROGRAM", program.c_str(), 1);
  setenv("DREC_DEBUG_LOG", std::filesystem::absolute(log).c_str(), 1);
  const char* shell = std::getenv("SHELL");
  if (shell == nullptr || !std::string_view{shell}.ends_with("/bash"))
    setenv("SHELL", "/bin/sh", 1);
  std::string command =
      R"(target extended-remote | exec "$DREC_DEBUG_PROGRAM" debug "$DREC_DEBUG_LOG" --stdio)";
  if (console.is_quiet()) command += " --quiet";
  if (options.pid) command += fmt::format(" --pid {}", *options.pid);
  command += " --at " + name_of(options.at);
  // Left to itself, gdb would poll the server's stderr after each byte that it receives.
  constexpr int kLastForShell = 9;
  const int own_stderr = fcntl(STDERR_FILENO, F_DUPFD, STDERR_FILENO + 1);
  if (own_stderr >= 0 && own_stderr <= kLastForShell) command += fmt::format(" 2>&{}", own_stderr);
  return command + '\n';
}

// Returns only if it fails.
Error become_gdb(const std::string& script, const Words& own_words) {
  const int file = memfd_create("drec.gdb", 0);
  if (file < 0 || write(file, script.data(), script.size()) != std::ssize(script)) {
    return failed_to("write the script for gdb");
  }
  Words words{"gdb", "-q", "-x", fmt::format("/proc/self/fd/{}", file)};
  words.insert(words.end(), own_words.begin(), own_words.end());
  Error error = become(words);
  if (error.kind == ErrorKind::kCommandNotFound) {
    error.message =
        "gdb is not installed, or not in PATH; install the package gdb, as by: apt-get install gdb";
  }
  return error;
}

Result<int> run(Settings settings, const Arguments& arguments, Console& console) {
  if (settings.stdio && settings.port) {
    return Error{ErrorKind::kInvalidArgument, "give either --port or --stdio"};
  }
  if ((settings.stdio || settings.port) && !arguments.guest.empty()) {
    return Error{ErrorKind::kInvalidArgument,
                 "--port and --stdio start no gdb, so they take no arguments for one"};
  }
  if (settings.debug.at == kEnd && !settings.debug.pid) {
    settings.debug.pid = find_failed_process(arguments.log, console);
  }
  if (settings.stdio)
    return serve(arguments.log, settings.debug, STDIN_FILENO, STDOUT_FILENO, console);

  const Result<std::string> script = gdb_script(arguments.log, settings.debug);
  if (!script) return script.error();
  if (settings.port) {
    const Result<int> client = await_client(*settings.port, [&](std::uint16_t port) {
      console.remark(fmt::format("listening; in gdb: target extended-remote 127.0.0.1:{}", port));
    });
    if (!client) return client.error();
    return serve(arguments.log, settings.debug, *client, *client, console);
  }
  const Result<std::string> connection = prepare_connection(arguments.log, settings.debug, console);
  if (!connection) return connection.error();
  return become_gdb(*script + *connection, arguments.guest);
}

}  // namespace

Command debug_command() {
  const auto settings = std::make_shared<Settings>();
  return {
      .name = "debug",
      .summary = "Debug a log in gdb, forwards and backwards",
      .example = "drec debug test.drec --at end -- -ex backtrace",
      .role = Command::Role::kStandsInForGuest,
      .operands = Command::Operands::kLogAndGdbWords,
      .options =
          {
              {"--pid", "P", "Debug process P (the first; with --at end, the one that failed)",
               store(settings->debug.pid, parse_pid)},
              {"--at", "start|end|EVENT", "Where to begin (start)",
               store(settings->debug.at, parse_place)},
              {"--port", "N", "Start no gdb, but wait for one on 127.0.0.1:N",
               store(settings->port, parse_port)},
              {"--stdio", "", "Start no gdb, but serve one on stdin and stdout",
               set(settings->stdio, true)},
          },
      .run = [settings](const Arguments& arguments,
                        Console& console) { return run(*settings, arguments, console); },
  };
}

}  // namespace drec::cli
