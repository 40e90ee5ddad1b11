// Logging what a live file holds now.
#pragma once

#include "tracer/record/address_space.h"

namespace drec {

// Reads back what the kernel stored, which also serves where the bytes never were in the guest.
Result<> log_contents(AddressSpace& space, const MappedFile& file, std::uint64_t from,
                      std::uint64_t to);

Result<> log_all_contents(AddressSpace& space, const MappedFile& file);

// Only if it has changed.
Result<> log_size(AddressSpace& space, MappedFile& file);

}  // namespace drec
