// The hashes of the events that only the supervisor sees. They are part of the log format.
#pragma once

#include "hashcheck/event_hash.h"
#include "logformat/items.h"
#include "tracer/control/remote_memory.h"

namespace drec {

EventHash hash_instruction(const item::Instruction& instruction, const Registers& registers);

// It covers the vector registers too, since the logged frame is about to replace them.
EventHash hash_signal(int number, const Registers& registers, const ExtendedRegisters& extended);

// Adds the bytes of `range` as the runtime would. Returns how many could be read.
std::uint64_t hash_memory(const MemoryReader& memory, Range range, EventHash& hash);

}  // namespace drec
