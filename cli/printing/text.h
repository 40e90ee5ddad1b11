// Values as text for people.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "drec/ending.h"
#include "drec/log.h"
#include "drec/replay.h"

namespace drec::cli {

// Well-formed, visible UTF-8 stays. Every other byte becomes \xNN, so that the text can neither
// end its line nor command a terminal.
std::string harmless(std::string_view bytes);

// One harmless word that a shell turns back into `bytes`.
std::string shell_quoted(std::string_view bytes);

// Harmless, and as a shell would take it.
std::string describe_command(const std::vector<std::string>& words);

// The last one that is not empty, without its end.
std::string_view last_line_of(std::string_view text);

// "SIGTERM", "signal 40".
std::string describe_signal(int number);

// "812 bytes", "1.5 MiB".
std::string describe_size(std::uint64_t bytes);

// "1 event", "2 events".
std::string describe_events(std::uint64_t count);

// Its number, whose it is, and its text, in columns.
std::string describe_event(const Event& event);

// "the guest exited with status 3", and the like.
std::string describe_ending(const Ending& ending);

// "main() draw.c:14". Not yet harmless.
std::string describe_frame(const StackFrame& frame);

// "at ...", "from ...", for the innermost frames. Not yet harmless.
std::vector<std::string> describe_stack(const std::vector<StackFrame>& stack);

// "faithful", "diverged" or "truncated".
std::string describe_verdict(Verdict verdict);

}  // namespace drec::cli
