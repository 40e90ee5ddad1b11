// Mapped files among several address spaces. All that map or change a live file are in one domain.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

// The guest is about to change the file. False if it must first give its turn up, for its domain to
// merge with that of the file's other users.
Result<bool> claim_for_writing(StoppedGuest& guest, MappedFile& file);

// The guest has just got these mappings, or the right to write to them. It is not to run before its
// domain has the live ones among their files.
Result<> claim_mapped_files(StoppedGuest& guest, Range range);

Domain* find_other_user(Recorder& recorder, const Domain& domain, FileId file);

// The file of this identity that the log is to follow through a change. One that no live address
// space has used is forgotten instead, and embedded anew if it is ever mapped again.
MappedFile* find_file_in_use(StoppedGuest& guest, FileIdentity identity);

// Files stay known after they are unmapped, since guests often map them again. This lets go of
// them once there are many.
void close_unused_files(StoppedGuest& guest);

// From now on every write to the file is noticed, in any address space.
void watch_everywhere(Recorder& recorder, FileIdentity identity);

// For an item that must come after all that has happened in any stream.
std::vector<item::After> marks_of_everything(Recorder& recorder);

}  // namespace drec
