// Whose code a mapped file holds, which says how likely the bug is to lie there.
#pragma once

#include "tracer/record/task_state.h"

namespace drec {

enum class Author { kLoader, kRuntime, kInstalled, kOwn };

Author author_of(const MappedFile& file);
std::optional<Author> author_at(const StoppedGuest& guest, GuestAddress address);

// The same for a copy of the file, or for another build of the same source.
std::uint64_t name_of(const MappedFile& file);
// This one is not.
std::uint64_t version_of(const MappedFile& file);

}  // namespace drec
