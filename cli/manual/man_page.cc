#include <fmt/core.h>

#include "cli/manual/manual.h"
#include "cli/usage/arguments.h"
#include "cli/usage/overview.h"
#include "drec/drec.h"

namespace drec::cli {
namespace {

constexpr std::string_view kManDescription = R"(.SH DESCRIPTION
.B drec record
runs a command, the
.IR guest ,
with all its processes and threads, and writes a log.
The log holds all that the guest could not compute itself, and its programs and libraries too.
.B drec replay
executes the guest again from the log alone, instruction for instruction, and proves by hashes that
it did the same.
.PP
A log holds everything that the guest read, secrets included.
Where
.I LOG
is optional, it is the newest
.I *.drec
in the current folder.
.PP
Stdout is the guest's, or the command's result; drec's own messages go to stderr.
A duration
.I T
reads 500ms, 30s, 2m, 1.5h or plain seconds.
A
.I SIZE
reads 64M, 2GiB, 100MB or plain bytes.
)";

constexpr std::string_view kManEnding = R"(.SH ENVIRONMENT
.TP
.B DREC_DISABLE
Optional features of the kernel and the CPU that drec must not use, joined by commas.
An unknown name lists them.
.TP
.B NO_COLOR
If it is not empty, messages have no colour.
.TP
.B TMPDIR
Where sandboxes and unfinished logs lie.
.TP
.B XDG_CACHE_HOME
Its folder
.IR drec ,
by default
.IR \(ti/.cache/drec ,
keeps compressed copies of programs and libraries, which make recording quicker.
It may be deleted at any time.
.SH SEE ALSO
.BR gdb (1),
.BR strace (1),
.BR ptrace (2)
.PP
The full manual starts at
.I share/doc/drec/README.md
in the tree where drec is installed, such as
.IR /usr .
)";

// So that it prints as it is, and can be pasted into a shell.
std::string in_roff(std::string_view text) {
  std::string roff = "\\&";  // A dot at the start of a line would make it a request.
  for (const char letter : text) {
    roff += letter == '\\'   ? "\\e"
            : letter == '-'  ? "\\-"
            : letter == '\'' ? "\\(aq"
                             : std::string{letter};
  }
  return roff;
}

std::string man_option(const Option& option) {
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\n", in_roff(option.name),
                     in_roff(option.value), in_roff(option.help));
}

std::string man_example(std::string_view command) {
  return fmt::format(".IP\n\\fB{}\\fR\n", in_roff(command));
}

std::string man_command(const Command& command) {
  std::string text = fmt::format(".SS drec {} [OPTION...] {}\n{}.\n", command.name,
                                 in_roff(usage_of(command.operands)), in_roff(command.summary));
  for (const Option& option : listed_options(command)) {
    if (option.name != "--help" && option.name != "--quiet") text += man_option(option);
  }
  return text + ".PP\nExample:\n" + man_example(command.example);
}

std::string names_in_role(std::span<const Command> commands, Command::Role role) {
  std::string names;
  for (const Command& command : commands) {
    if (command.role == role) names += (names.empty() ? "\\fB" : ", \\fB") + command.name + "\\fR";
  }
  return names;
}

std::string man_statuses(std::span<const Command> commands) {
  return fmt::format(R"(.SH EXIT STATUS
.TP
{}
That of the guest, of gdb or of the compiler, with 128+N for signal N.
Or else 124 after a time-out, {} if drec failed or the replay diverged, {} if the command is not
executable, and {} if it was not found.
.TP
{}
0 if nothing was found, {} if a divergence, a difference or a failure was, and {} if drec could not do
the job.
\fBverify\fR gives {} for a log that is faithful but cut off.
Commands that only show a log never give {}.
)",
                     names_in_role(commands, Command::Role::kStandsInForGuest), kStatusFailed,
                     kStatusNotExecutable, kStatusNotFound,
                     names_in_role(commands, Command::Role::kJudges), kStatusFound,
                     kStatusCannotJudge, kStatusTruncated, kStatusFound);
}

}  // namespace

std::string man_page(std::span<const Command> commands) {
  std::string page = fmt::format(R"(.\" Made by: drec --generate man
.TH DREC 1 "" "drec {}" "User Commands"
.nh
.ad l
.SH NAME
drec \- {}
.SH SYNOPSIS
.B drec
{}
{}.PP
Example:
{}.SH OPTIONS
\fB\-\-help\fR and \fB\-\-quiet\fR may also follow a command.
)",
                                 version(), kPurpose, in_roff(kSynopsis), kManDescription,
                                 man_example(kFirstExample));
  for (const Option& option : leading_options()) page += man_option(option);
  page += ".SH COMMANDS\n";
  for (const Command& command : commands) page += man_command(command);
  return page + man_statuses(commands) + std::string{kManEnding};
}

}  // namespace drec::cli
