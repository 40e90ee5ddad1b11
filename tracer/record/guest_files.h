// Reaching a guest's files and descriptors through /proc.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "tracer/record/task_state.h"

namespace drec {

std::optional<struct stat> status_of(const std::string& path);

// The path itself, if it is no link.
std::string link_target(const std::string& path);

struct GuestDescriptor {
  struct State {
    std::uint64_t position = 0;
    int flags = 0;  // O_*
  };

  LiveTid task;
  int number;

  // Opening it opens the same file anew.
  std::string path() const;
  std::optional<struct stat> status() const { return status_of(path()); }
  Result<State> state() const;
};

// That of /proc/self/mem, as the guest would open it.
std::optional<FileIdentity> identity_of_own_memory(const AddressSpace& space);

// The file at `path`, which the guest has just mapped at `range` from `offset`. What drec cannot
// open, such as a device, is copied out of that mapping.
Result<MappedFile*> open_mapped_file(StoppedGuest& guest, const std::string& path, Range range,
                                     std::uint64_t offset);

// For the anonymous memory that the guest has just mapped as shared.
Result<MappedFile*> add_anonymous_file(StoppedGuest& guest, Range range, int protection);

Result<MappedFile*> copy_mapped_memory(StoppedGuest& guest, FileIdentity identity, std::string name,
                                       Range range, std::uint64_t offset);

}  // namespace drec
