// Events as one line of printable ASCII each, in the manner of strace.
#pragma once

#include <string>

#include "drec/ending.h"
#include "logformat/decoded_call.h"
#include "logformat/items.h"

namespace drec {

std::string describe(const DecodedCall& call);
std::string describe(const item::Instruction& instruction);
std::string describe(const item::Signal& signal);
std::string describe(const item::Exit& exit);
std::string describe(const item::Switch& turn);

Ending ending_of(const item::Exit& exit);

// "rdtsc", "rdtscp" or "cpuid".
const char* instruction_name(item::Instruction::Kind kind);

// False for exit and exit_group, whose recorded result means nothing.
bool has_result(const Call& call);

}  // namespace drec
